<!-- @component Where the time went: a lane per agent, the critical path and the receipt. -->
<script lang="ts">
  import { agentOf, LEAD, nameOf, type Turn } from '../../extension/protocol/state';
  import { criticalPath } from '../../extension/protocol/timeline';
  import { durationText } from '../../extension/protocol/wording';
  import { now } from '../clock';
  import Note from '../controls/Note.svelte';
  import Paged from '../controls/Paged.svelte';
  import Select from '../controls/Select.svelte';
  import { panel } from '../panel.svelte';
  import { survey } from '../survey.svelte';
  import Bars from './Bars.svelte';
  import Lane from './Lane.svelte';
  import { jobsSince } from './lanes';
  import Receipt from './Receipt.svelte';

  const NAMED = 12;
  const kinds = ['thinking', 'tools', 'waiting', 'merging'] as const;

  const { turn }: { turn: Turn } = $props();
  const lead = $derived(agentOf(panel.run, LEAD));
  let chosen = $state<string>();
  const recent = $derived(jobsSince(survey(), turn.startedAt));
  const scope = $derived(chosen ?? (recent.length ? 'turn' : 'run'));
  const jobs = $derived(scope === 'turn' ? recent : jobsSince(survey(), -1));
  /** The time of a member's delivery is in the member's own lane. */
  const laned = $derived(jobs.filter(({ delivery }) => !delivery));
  const from = $derived(scope === 'turn' ? turn.startedAt : (lead.spans[0]?.from ?? turn.startedAt));
  /** Infinite while anything goes on. */
  const end = $derived.by(() => {
    if (turn.status.is === 'running') return Infinity;
    const lasts = [lead, ...jobs.map(({ id }) => agentOf(survey(), id))].flatMap(({ spans }) => spans.slice(-1));
    return lasts.reduce((latest, { to = Infinity }) => Math.max(latest, to), from);
  });
  const period = $derived({ from, to: end === Infinity ? Math.max(from, now()) : end });
  const path = $derived(criticalPath(survey(), laned, from));
  const critical = $derived(new Set(path.map(({ id }) => id)));
  const pathText = $derived(`${path.length > NAMED ? '… → ' : ''}${path.slice(-NAMED).map(({ id, card }) => nameOf(panel.run, id) + (card ? ` #${card}` : '')).join(' → ')}`);
</script>

<div class="stack timeline">
  <div class="line">
    <h2 class="grow">Where the time went</h2>
    {#if turn.from > 0}<Select quiet label="Period" value={scope} options={[['turn', 'Last message'], ['run', 'Whole run']]} onpick={(picked) => (chosen = picked)} />{/if}
  </div>
  <div class="stack lanes">
    <div class="axis muted small" aria-hidden="true"><span>0</span><span>{durationText(period.to - period.from)}</span></div>
    <Lane id={LEAD} {period} />
    <Paged items={laned} key={({ id }) => id}>
      {#snippet row({ id })}<Lane {id} {period} critical={critical.has(id)} />{/snippet}
    </Paged>
  </div>
  <ul class="buttons muted small" aria-label="Legend">
    {#each kinds as is (is)}<li><span><Bars pieces={[{ is, from: 0, to: 1 }]} period={{ from: 0, to: 1 }} /></span>{is}</li>{/each}
  </ul>
  {#if path.length}<Note icon="flame" tone="warn" text="Critical path: {pathText}" />{/if}
  <Receipt {jobs} {period} usage={scope === 'turn' ? turn.usage : panel.run.usage} />
</div>

<style>
  .timeline { gap: 10px; --names: clamp(84px, 16vw, 160px); }
  .lanes { gap: 4px; }
  .axis { display: flex; justify-content: space-between; margin-left: calc(var(--names) + 6px); border-bottom: 1px solid var(--line); }
  ul { gap: 2px 8px; }
  li { display: flex; gap: 3px; align-items: center; }
  li span { width: 10px; }
</style>
