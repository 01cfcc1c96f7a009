<script lang="ts">
  import { LEAD } from '../extension/protocol/events';
  import { agentOf, nameOf } from '../extension/protocol/state';
  import Board from './board/Board.svelte';
  import Composer from './composer/Composer.svelte';
  import Icon from './controls/Icon.svelte';
  import Later from './controls/Later.svelte';
  import Scroller from './controls/Scroller.svelte';
  import Approval from './frame/Approval.svelte';
  import Outcome from './frame/Outcome.svelte';
  import Spending from './frame/Spending.svelte';
  import Tabs from './frame/Tabs.svelte';
  import TroubleBar from './frame/TroubleBar.svelte';
  import Welcome from './frame/Welcome.svelte';
  import { ask, panel, remember } from './panel.svelte';
  import Runs from './sessions/Runs.svelte';
  import Sessions from './sessions/Sessions.svelte';
  import Timeline from './timeline/Timeline.svelte';
  import Transcript from './transcript/Transcript.svelte';

  const { setup, tab, generation } = $derived(panel);
  const question = $derived(panel.run.questions[0]);
  const composing = $derived(!setup?.obstacle && (tab === 'lead' || tab === 'board'));
  const announcement = $derived.by(() => {
    const status = panel.run.turn?.status;
    if (question) return `${nameOf(panel.run, question.agent)} needs you: ${question.title}`;
    return !status ? '' : status.is === 'running' ? 'The lead is working.' : `Run ${status.is}.`;
  });

  $effect(remember);
</script>

{#if setup}
  <main>
    <h1 class="spoken">Fanout</h1>
    <Tabs />
    {#if setup.demo || setup.repository}
      <div class="line small banner">
        <Icon icon={setup.demo ? 'beaker' : 'repo'} />
        <span class="clip grow">{setup.demo ? 'Demo, with a scripted model' : setup.repository}</span>
        <button class="link" onclick={() => ask({ type: 'step', step: 'newRun' })}>{setup.demo ? 'Leave' : 'Change'}</button>
      </div>
    {/if}
    <div id="view" role="tabpanel" aria-labelledby="tab-{tab}">
      <Later>
        {#key `${generation} ${tab}`}
          {#if tab === 'sessions'}
            <Sessions />
          {:else}
            <Scroller id="{generation} {tab}" follow={tab === 'lead'}>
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
      </Later>
    </div>
    <div class="stack dock" hidden={!question && !panel.trouble && !composing}>
      {#if question}{#key `${generation} ${question.id}`}<Approval {question} />{/key}{/if}
      {#if panel.trouble}<TroubleBar {...panel.trouble} />{/if}
      <Later>{#if composing}<Composer />{/if}</Later>
    </div>
    <p class="spoken" aria-live="polite">{announcement}</p>
  </main>
{/if}

<style>
  main, #view { display: flex; flex-direction: column; min-height: 0; }
  main { position: relative; height: 100%; }
  #view { flex: 1; }
  .banner { padding: 4px 12px; border-bottom: 1px solid var(--line); }
  .dock { flex: none; padding: 8px max(12px, 50% - 438px) 6px; border-top: 1px solid var(--line); }
</style>
