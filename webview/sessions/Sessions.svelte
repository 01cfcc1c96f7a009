<script lang="ts">
  import JobCard from '../board/JobCard.svelte';
  import Scroller from '../controls/Scroller.svelte';
  import Welcome from '../frame/Welcome.svelte';
  import { panel } from '../panel.svelte';
  import Transcript from '../transcript/Transcript.svelte';
  import SessionTree from './SessionTree.svelte';
  import { treeOrder } from './tree';

  const jobs = $derived(treeOrder(panel.run));
  const selected = $derived(panel.run.jobs[panel.selected ?? ''] ?? jobs[0]);
  const agent = $derived(selected && panel.run.agents[selected.id]);
</script>

{#if selected && agent}
  <div class="sessions">
    <SessionTree {jobs} {selected} />
    {#key selected.id}
      <Scroller id="{panel.generation} session {selected.id}" follow>
        <Transcript {agent} />
        <JobCard job={selected} />
      </Scroller>
    {/key}
  </div>
{:else}
  <Scroller id="no sessions"><Welcome text="No child sessions yet. Each child's transcript streams here as it works." /></Scroller>
{/if}

<style>
  .sessions { display: flex; flex: 1; flex-direction: column; min-height: 0; }

  @media (min-width: 800px) {
    .sessions { flex-direction: row; }
  }
</style>
