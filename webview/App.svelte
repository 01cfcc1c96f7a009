<script lang="ts">
  import { nameOf } from '../extension/protocol/state';
  import Composer from './composer/Composer.svelte';
  import Icon from './controls/Icon.svelte';
  import Later from './controls/Later.svelte';
  import Approval from './frame/Approval.svelte';
  import Tabs from './frame/Tabs.svelte';
  import TroubleBar from './frame/TroubleBar.svelte';
  import View from './frame/View.svelte';
  import { ask, panel, remember } from './panel.svelte';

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
      {#key generation}<Later><View /></Later>{/key}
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
