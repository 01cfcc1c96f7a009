<!-- @component What the last message, and the whole run, have cost. -->
<script lang="ts">
  import { durationText, usageText } from '../../extension/protocol/wording';
  import { panel } from '../panel.svelte';

  const { turn, usage } = $derived(panel.run);
</script>

{#if turn && (turn.usage.requests || turn.status.is === 'answered')}
  {const took = $derived(turn.status.is === 'answered' && turn.endedAt ? `Answered in ${durationText(turn.endedAt - turn.startedAt)}` : 'So far')}
  <p class="muted small">{took}: {usageText(turn.usage)}{usage.requests > turn.usage.requests ? `. Whole run: ${usageText(usage)}` : ''}</p>
{/if}
