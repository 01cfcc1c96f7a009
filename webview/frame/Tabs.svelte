<script lang="ts">
  import { Tab, waitingWork } from '../../extension/protocol/panel';
  import { progressOf } from '../../extension/protocol/wording';
  import Icon from '../controls/Icon.svelte';
  import Later from '../controls/Later.svelte';
  import { rove } from '../controls/roving';
  import { panel } from '../panel.svelte';

  const titles: Record<Tab, string> = { lead: 'Lead', board: 'Board', sessions: 'Sessions', timeline: 'Timeline', runs: 'Runs' };
  const progress = $derived(progressOf(panel.run));
  const needing = $derived(waitingWork(panel.run));

  function onkeydown(event: KeyboardEvent) {
    const next = Tab.options[rove(event.key, Tab.options.indexOf(panel.tab), Tab.options.length, 'row') ?? -1];
    if (!next) return;
    event.preventDefault();
    panel.tab = next;
    document.getElementById(`tab-${next}`)?.focus();
  }
</script>

<div role="tablist" aria-label="Views">
  {#each Tab.options as tab (tab)}
    {const selected = $derived(panel.tab === tab)}
    <button id="tab-{tab}" role="tab" aria-selected={selected} aria-controls="view" tabindex={selected ? 0 : -1} onclick={() => (panel.tab = tab)} {onkeydown}>
      {#if tab === 'runs'}<span class="icon" title={titles[tab]}><Icon icon="history" /></span>{/if}
      <span class={[tab === 'runs' && 'wide']}>{titles[tab]}</span>
      {#if tab === 'board'}
        <!-- Counting reads every job. -->
        <Later>
          {#if needing}
            <span class="count urgent">{needing}<span class="spoken"> waiting for you</span></span>
          {:else if progress}
            <span class="count">{progress.ended}/{progress.total}<span class="spoken"> done</span></span>
          {/if}
        </Later>
      {/if}
    </button>
  {/each}
</div>

<style>
  div { display: flex; flex: none; padding: 0 6px; border-bottom: 1px solid var(--line); overflow-x: auto; scrollbar-width: none; }
  button { position: relative; display: flex; gap: 4px; align-items: center; height: 28px; padding: 0 6px; border-bottom: 1px solid transparent; color: var(--muted); white-space: nowrap; }
  button:hover, button[aria-selected='true'] { color: var(--vscode-panelTitle-activeForeground); }
  button[aria-selected='true'] { border-color: var(--vscode-contrastActiveBorder, var(--vscode-panelTitle-activeBorder)); }
  .urgent { background: var(--vscode-activityBarBadge-background); color: var(--vscode-activityBarBadge-foreground); }
  .icon { display: none; }

  @media (max-width: 380px) {
    button { padding: 0 5px; }
    .icon { display: flex; }
    .wide { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
    #tab-runs { margin-left: auto; }
  }
</style>
