<!-- @component A dispatch as it was planned: a card per child, which can be edited until it is approved and then shows how that child is doing. -->
<script lang="ts">
  import type { Spec as JobSpec } from '../../extension/protocol/jobs';
  import { type Dispatch, jobOf } from '../../extension/protocol/state';
  import { tokensOf } from '../../extension/protocol/usage';
  import { countText, plural } from '../../extension/protocol/wording';
  import Spec from '../board/Spec.svelte';
  import Status from '../board/Status.svelte';
  import Title from '../board/Title.svelte';
  import Block from '../controls/Block.svelte';
  import Button from '../controls/Button.svelte';
  import Fold from '../controls/Fold.svelte';
  import Note from '../controls/Note.svelte';
  import Paged from '../controls/Paged.svelte';
  import { panel } from '../panel.svelte';
  import { blankSpec, withoutSpec, withSpec } from './edits';
  import Graph from './Graph.svelte';
  import SpecForm from './SpecForm.svelte';

  const { dispatch }: { dispatch: Dispatch } = $props();
  const jobs = $derived(dispatch.jobs.map((id) => jobOf(panel.run, id)));
  const editable = $derived(panel.run.questions.some((question) => question.dispatch === dispatch.id));
  const specs = $derived((editable && panel.edited[dispatch.id]) || jobs.map(({ spec }) => spec));
  const editing = $derived(editable && panel.editing?.dispatch === dispatch.id ? panel.editing : undefined);
  let section: HTMLElement;

  const budget = $derived.by(() => {
    const { turn } = panel.run;
    if (!turn || turn.status.is !== 'running' || jobs.every(({ endedAt }) => endedAt)) return undefined;
    const left = (name: 'usd' | 'tokens' | 'requests', spent: number) => Math.max(0, turn.settings[`budget.${name}`] * turn.allowance - spent);
    const { usage } = turn;
    return `Budget left: $${left('usd', usage.usd).toFixed(2)}, ${countText(left('tokens', tokensOf(usage)))} tokens, ${plural(left('requests', usage.requests), 'request')}`;
  });

  function change(next?: JobSpec[]) {
    if (next) panel.edited = { ...panel.edited, [dispatch.id]: $state.snapshot(next) };
    panel.editing = undefined;
    section.focus({ preventScroll: true });
  }

  const edit = (spec: JobSpec) => (panel.editing = { dispatch: dispatch.id, label: spec.label, spec: structuredClone($state.snapshot(spec)) });
</script>

{#snippet form(open: NonNullable<typeof panel.editing>)}
  <SpecForm bind:spec={open.spec} isNew={!open.label} taken={specs.map(({ label }) => label)} onclose={(saved) => change(saved && withSpec(specs, open.label, saved))} />
{/snippet}

<section class="stack" aria-label="Planned fan-out" tabindex="-1" bind:this={section}>
  <div class="line">
    <h2 class="grow">{dispatch.kind === 'team' ? `Team of ${specs.length}` : `Fan-out of ${plural(specs.length, 'child', 'children')}`}</h2>
    <button class="link small" onclick={() => (panel.tab = 'board')}>Show on board</button>
  </div>
  {#each dispatch.notes as note, index (index)}<Note icon="info" tone="muted" text={note} />{/each}
  {#if dispatch.context}<Fold label="Shared context"><Block text={dispatch.context} /></Fold>{/if}
  <div class="cards">
    {#if editable}
      {#each specs as spec (spec.label)}
        {#if editing?.label === spec.label}
          {@render form(editing)}
        {:else}
          <article class="card stack" aria-label={spec.label}>
            <div class="line">
              <h3 class="clip">{spec.label}</h3>
              <span class="muted small clip grow">{spec.seat}{spec.readOnly ? ', read-only' : ''}</span>
              <Button label="Edit {spec.label}" icon="edit" disabled={!!editing} onpress={() => edit(spec)} />
              <Button label="Drop {spec.label}" icon="trash" disabled={!!editing || specs.length < 2} onpress={() => change(withoutSpec(specs, spec))} />
            </div>
            {#if spec.description}<p>{spec.description}</p>{/if}
            <Spec {spec} />
          </article>
        {/if}
      {/each}
      {#if editing && !editing.label}{@render form(editing)}{/if}
    {:else}
      <Paged items={jobs} key={({ id }) => id} size={16}>
        {#snippet row(job)}
          <article class="card stack" aria-label={job.spec.label}>
            <Title {job} />
            {#if job.spec.description}<p>{job.spec.description}</p>{/if}
            {#if job.status.is !== 'planned'}<Status {job} />{/if}
            <Spec spec={job.spec} />
          </article>
        {/snippet}
      </Paged>
    {/if}
  </div>
  {#if editable && !editing}
    <div class="buttons">
      <Button label="Add Child" onpress={() => edit(blankSpec())} />
      {#if panel.edited[dispatch.id]}<Button label="Undo Edits" onpress={() => (panel.edited = {})} />{/if}
    </div>
  {/if}
  <Graph {specs} />
  {#if budget}<p class="muted small">{budget}</p>{/if}
</section>

<style>
  section { outline: none; }
  .cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(240px, 100%), 1fr)); gap: 6px; align-items: start; }
  article { gap: 3px; }
</style>
