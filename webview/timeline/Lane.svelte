<!-- @component One agent's time. -->
<script lang="ts">
  import { agentOf, LEAD, nameOf } from '../../extension/protocol/state';
  import { durationText } from '../../extension/protocol/wording';
  import Icon from '../controls/Icon.svelte';
  import { panel, showSession } from '../panel.svelte';
  import Bars from './Bars.svelte';
  import { type Period, piecesOf } from './lanes';

  const { id, period, critical = false }: { id: string; period: Period; critical?: boolean } = $props();
  const name = $derived(nameOf(panel.run, id));
  const pieces = $derived(piecesOf(agentOf(panel.run, id).spans, period));
  const summary = $derived.by(() => {
    const totals: Record<string, number> = {};
    for (const { is, from, to } of pieces) totals[is] = (totals[is] ?? 0) + to - from;
    return `${name}${critical ? ', on the critical path' : ''}: ${Object.entries(totals).map(([is, ms]) => `${is} ${durationText(ms)}`).join(', ') || 'not started'}`;
  });
</script>

<div class="line small">
  <button class={['line', critical && 'critical']} title={name} onclick={() => (id === LEAD ? (panel.tab = 'lead') : showSession(id))}>
    <span class="clip">{name}</span>{#if critical}<Icon icon="flame" tone="warn" />{/if}
  </button>
  <div class="grow" role="img" aria-label={summary} title={summary}><Bars {pieces} {period} /></div>
</div>

<style>
  div.line { align-items: center; }
  button { flex: none; gap: 2px; width: var(--names); }
  button:hover .clip { text-decoration: underline; }
  .critical { font-weight: 600; }
</style>
