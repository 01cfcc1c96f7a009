<!-- @component How the last turn ended, and the way on from there. -->
<script lang="ts">
  import { atCheckpoint, canResume } from '../../extension/protocol/state';
  import Button from '../controls/Button.svelte';
  import Note from '../controls/Note.svelte';
  import { panel, send } from '../panel.svelte';
  import { survey } from '../survey.svelte';
  import { jobsSince } from '../timeline/lanes';
  import Receipt from '../timeline/Receipt.svelte';
  import { turnLooks } from './turn-looks';

  const { receipt = false }: { receipt?: boolean } = $props();
  const { turn } = $derived(panel.run);
  const jobs = $derived(receipt && turn?.endedAt ? jobsSince(survey(), turn.startedAt) : []);
</script>

{#if turn && canResume(panel.run)}
  {const { status } = $derived(turn)}
  <Note {...turnLooks[status.is]} text={('text' in status && status.text) || `This run was ${status.is}. Its work is kept.`} />
  <div class="buttons"><Button label="Resume Run" primary onpress={() => send({ type: 'resume' })} /></div>
{:else if atCheckpoint(panel.run)}
  <Note icon="debug-pause" tone="warn" text="The lead waits at a checkpoint. Continue, or tell it what to change." />
  <div class="buttons"><Button label="Continue" primary onpress={() => send({ type: 'say', text: 'Continue.' })} /></div>
{/if}
{#if turn?.endedAt && jobs.length}<Receipt {jobs} period={{ from: turn.startedAt, to: turn.endedAt }} usage={turn.usage} />{/if}
