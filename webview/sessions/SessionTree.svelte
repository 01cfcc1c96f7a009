<!-- @component The tree of children. Only the rows near the viewport are rendered. -->
<script lang="ts">
  import { untrack } from 'svelte';
  import type { FileChange } from '../../extension/protocol/jobs';
  import { changedFiles, type Job, jobOf } from '../../extension/protocol/state';
  import { statusText } from '../../extension/protocol/wording';
  import { lookOf } from '../board/columns';
  import Icon from '../controls/Icon.svelte';
  import { rove } from '../controls/roving';
  import { panel } from '../panel.svelte';

  const ROW = 22;
  const MARGIN = 10;

  const { ids, selected }: { ids: string[]; selected: Job } = $props();
  let tree: HTMLElement;
  const index = $derived(ids.indexOf(selected.id));
  let top = $state(untrack(() => index * ROW));
  let height = $state(0);
  const first = $derived(Math.max(0, Math.floor(top / ROW) - MARGIN));
  const rows = $derived(ids.slice(first, first + Math.ceil(height / ROW) + 2 * MARGIN).map((id) => jobOf(panel.run, id)));

  $effect(() => {
    tree.scrollTop = Math.min(index * ROW, Math.max(tree.scrollTop, (index + 1) * ROW - tree.clientHeight));
    top = tree.scrollTop;
  });

  const linesText = (files: FileChange[]) => `+${files.reduce((sum, { added }) => sum + added, 0)} −${files.reduce((sum, { removed }) => sum + removed, 0)}`;

  function onkeydown(event: KeyboardEvent) {
    const next = rove(event.key, index, ids.length, 'column');
    if (next === undefined) return;
    event.preventDefault();
    panel.selected = ids[next];
  }
</script>

<div class="tree" role="tree" aria-label="Child sessions" aria-activedescendant="session-{index}" tabindex="0" bind:this={tree} bind:clientHeight={height} onscroll={() => (top = tree.scrollTop)} {onkeydown}>
  <div style:height="{ids.length * ROW}px" style:padding-top="{first * ROW}px" role="none">
    {#each rows as job, offset (job.id)}
      <!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the tree holds the focus and takes the keys) -->
      <div
        id="session-{first + offset}"
        class="line row"
        role="treeitem"
        aria-level={job.depth}
        aria-selected={job === selected}
        style:padding-left="{job.depth * 12}px"
        onclick={() => (panel.selected = job.id)}
      >
        <Icon {...lookOf(panel.run, job)} />
        <span class="clip">{job.spec.label}</span>
        <span class="state small clip grow">{statusText(job)}</span>
        {#if changedFiles(job).length}<span class="state small lines">{linesText(changedFiles(job))}</span>{/if}
      </div>
    {/each}
  </div>
</div>

<style>
  .tree { flex: none; max-height: 30%; border-bottom: 1px solid var(--line); outline: none; overflow-y: auto; }
  .row { height: 22px; padding: 2px 12px; outline-offset: -1px; cursor: pointer; }
  .lines { flex: none; }
  .row:hover { background: var(--vscode-list-hoverBackground); }
  .row[aria-selected='true'] { background: var(--vscode-list-inactiveSelectionBackground); outline: 1px dotted var(--vscode-contrastActiveBorder, transparent); }
  .tree:focus .row[aria-selected='true'] { outline: 1px solid var(--vscode-focusBorder); }
  .row:not([aria-selected='true']) .state { color: var(--muted); }

  @media (min-width: 800px) {
    .tree { width: 280px; max-height: none; border-right: 1px solid var(--line); border-bottom: 0; }
  }
</style>
