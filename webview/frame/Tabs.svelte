<script lang="ts">
  import { type Tab, TABS, waitingWork } from '../../extension/protocol/panel';
  import { progressOf } from '../../extension/protocol/wording';
  import Icon from '../controls/Icon.svelte';
  import { rove } from '../controls/roving';
  import { panel } from '../panel.svelte';
  import { survey } from '../survey.svelte';

  const titles: Record<Tab, string> = { lead: 'Lead', board: 'Board', sessions: 'Sessions', timeline: 'Timeline', runs: 'Runs' };
  const progress = $derived(progressOf(survey()));
  const needing = $derived(waitingWork(survey()));

  function onkeydown(event: KeyboardEvent) {
    const next = TABS[rove(event.key, TABS.indexOf(panel.tab), TABS.length, 'row') ?? -1];
    if (!next) return;
    event.preventDefault();
    panel.tab = next;
    document.getElementById(`tab-${next}`)?.focus();
  }
</script>

<div role="tablist" aria-label="Views">
  {#each TABS as tab (tab)}
    {const selected = $derived(panel.tab === tab)}
    <button id="tab-{tab}" role="tab" aria-selected={selected} aria-controls="view" tabindex={selected ? 0 : -1} onclick={() => (panel.tab = tab)} {onkeydown}>
      {#if tab === 'runs'}<span class="icon" title={titles[tab]}><Icon icon="history" /></span>{/if}
      <span class={[tab === 'runs' && 'wide']}>{titles[tab]}</span>
      {#if tab === 'board'}
        {#if needing}
          <span class="count urgent">{needing}<span class="spoken"> waiting for you</span></span>
        {:else if progress}
          <span class="count">{progress.ended}/{progress.total}<span class="spoken"> done</span></span>
        {/if}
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
