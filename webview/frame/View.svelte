<!-- @component What the chosen tab shows. -->
<script lang="ts">
  import type { Tab } from '../../extension/protocol/panel';
  import { agentOf, LEAD } from '../../extension/protocol/state';
  import Board from '../board/Board.svelte';
  import Scroller from '../controls/Scroller.svelte';
  import { panel } from '../panel.svelte';
  import Runs from '../sessions/Runs.svelte';
  import Sessions from '../sessions/Sessions.svelte';
  import Timeline from '../timeline/Timeline.svelte';
  import Transcript from '../transcript/Transcript.svelte';
  import Outcome from './Outcome.svelte';
  import Spending from './Spending.svelte';
  import Welcome from './Welcome.svelte';

  let tab = $state<Tab | undefined>(panel.tab);

  // A click shares its task with the next frame. Removing the old view and making the new one each take a task after that.
  $effect(() => {
    const next = tab ? undefined : panel.tab;
    if (tab === panel.tab) return;
    const timer = setTimeout(() => (tab = next));
    return () => clearTimeout(timer);
  });
</script>

{#key tab}
  {#if tab === 'sessions'}
    <Sessions />
  {:else if tab}
    <Scroller id="{panel.generation} {tab}" follow={tab === 'lead'} rejoin={tab === 'lead' ? panel.saidToLead : 0}>
      {#if tab === 'lead'}
        {#if !panel.run.turn}<Welcome text="Give the lead a brief. It plans, its children work side by side in git worktrees, and their changes land in your checkout." />{/if}
        <Transcript agent={agentOf(panel.run, LEAD)} />
        <Outcome receipt />
        <Spending />
      {:else if tab === 'board'}
        <Board />
      {:else if tab === 'timeline'}
        {#if panel.run.turn}<Timeline turn={panel.run.turn} />{:else}<Welcome text="No run yet. Its timeline shows here, with the critical path and a receipt." />{/if}
      {:else}
        <Runs />
      {/if}
    </Scroller>
  {/if}
{/key}
