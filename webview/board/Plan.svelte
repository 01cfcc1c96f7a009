<!-- @component A dispatch as it was planned: a card per child, which goes on to show how that child is doing. -->
<script lang="ts">
  import { type Dispatch, jobOf } from '../../extension/protocol/state';
  import { plural } from '../../extension/protocol/wording';
  import Fold from '../controls/Fold.svelte';
  import Note from '../controls/Note.svelte';
  import Paged from '../controls/Paged.svelte';
  import { panel } from '../panel.svelte';
  import Spec from './Spec.svelte';
  import Status from './Status.svelte';
  import Title from './Title.svelte';

  const { dispatch }: { dispatch: Dispatch } = $props();
  const jobs = $derived(dispatch.jobs.map((id) => jobOf(panel.run, id)));
</script>

<section class="stack" aria-label="Planned fan-out">
  <div class="line">
    <h2 class="grow">Fan-out of {plural(jobs.length, 'child', 'children')}</h2>
    <button class="link small" onclick={() => (panel.tab = 'board')}>Show on board</button>
  </div>
  {#each dispatch.notes as note, index (index)}<Note icon="info" tone="muted" text={note} />{/each}
  {#if dispatch.context}<Fold label="Shared context"><pre>{dispatch.context}</pre></Fold>{/if}
  <div class="cards">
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
  </div>
</section>

<style>
  .cards { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(240px, 100%), 1fr)); gap: 6px; align-items: start; }
  article { gap: 3px; }
</style>
