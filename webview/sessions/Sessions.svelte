<script lang="ts">
  import { isLive } from '../../extension/protocol/state';
  import JobCard from '../board/JobCard.svelte';
  import Later from '../controls/Later.svelte';
  import Scroller from '../controls/Scroller.svelte';
  import Welcome from '../frame/Welcome.svelte';
  import { panel } from '../panel.svelte';
  import { survey } from '../survey.svelte';
  import Transcript from '../transcript/Transcript.svelte';
  import MessageBox from './MessageBox.svelte';
  import SessionTree from './SessionTree.svelte';
  import { treeOrder } from './tree';

  const ids = $derived(treeOrder(survey()).map(({ id }) => id));
  const selected = $derived(panel.run.jobs[panel.selected ?? ''] ?? panel.run.jobs[ids[0] ?? '']);
  const agent = $derived(selected && panel.run.agents[selected.id]);
  const listens = $derived(selected && (selected.status.is === 'idle' || (isLive(selected) && !['planned', 'merging'].includes(selected.status.is))));
</script>

{#if selected && agent}
  <div class="sessions">
    <SessionTree {ids} {selected} />
    {#key selected.id}
      <div class="session">
        <Scroller id="{panel.generation} session {selected.id}" follow>
          <Later>
            <Transcript {agent} />
            <JobCard job={selected} />
          </Later>
        </Scroller>
        {#if listens}<Later><MessageBox job={selected} /></Later>{/if}
      </div>
    {/key}
  </div>
{:else}
  <Scroller id="no sessions"><Welcome text="No child sessions yet. Each child's transcript streams here as it works." /></Scroller>
{/if}

<style>
  .sessions, .session { display: flex; flex: 1; flex-direction: column; min-width: 0; min-height: 0; }

  @media (min-width: 800px) {
    .sessions { flex-direction: row; }
  }
</style>
