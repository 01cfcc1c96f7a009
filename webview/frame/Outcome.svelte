<!-- @component How the last turn ended, and the way on from there. -->
<script lang="ts">
  import { canResume } from '../../extension/protocol/state';
  import { durationText, usageText } from '../../extension/protocol/wording';
  import Button from '../controls/Button.svelte';
  import Note from '../controls/Note.svelte';
  import { panel, send } from '../panel.svelte';
  import { turnLooks } from './turn-looks';

  const { turn } = $derived(panel.run);
</script>

{#if turn && canResume(panel.run)}
  {const { status } = $derived(turn)}
  <Note {...turnLooks[status.is]} text={('text' in status && status.text) || `This run was ${status.is}. Its work is kept.`} />
  <div class="buttons"><Button label="Resume Run" primary onpress={() => send({ type: 'resume' })} /></div>
{:else if turn?.endedAt}
  <p class="muted small">Answered in {durationText(turn.endedAt - turn.startedAt)} · {usageText(turn.usage)}</p>
{/if}
