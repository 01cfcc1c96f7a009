<!-- @component Who waits for whom. A graph too large to take in is left to the cards' own rows. -->
<script lang="ts">
  import type { Spec } from '../../extension/protocol/jobs';

  const MOST_EDGES = 24;

  const { specs }: { specs: Spec[] } = $props();
  const arrow = $props.id();
  const edges = $derived(specs.flatMap(({ label, dependsOn }) => dependsOn.map((earlier): [string, string] => [earlier, label])));
</script>

{#if edges.length && edges.length <= MOST_EDGES}
  {#await import('./layout') then { draw, NODE_HEIGHT }}
    {const drawing = $derived(draw(edges))}
    <!-- svelte-ignore a11y_no_noninteractive_tabindex (it can scroll) -->
    <div role="img" aria-label="Dependencies: {edges.map(([from, to]) => `${to} after ${from}`).join(', ')}" tabindex="0">
      <svg width={drawing.width} height={drawing.height}>
        <marker id={arrow} markerWidth="6" markerHeight="6" refX="6" refY="3" orient="auto"><polygon points="0 0, 6 3, 0 6" /></marker>
        {#each drawing.edges as d, index (index)}<path {d} marker-end="url(#{arrow})" />{/each}
        {#each drawing.nodes as { label, text, x, y, width } (label)}
          <rect x={x - width / 2} y={y - NODE_HEIGHT / 2} {width} height={NODE_HEIGHT} rx="4" />
          <text {x} {y}>{text}<title>{label}</title></text>
        {/each}
      </svg>
    </div>
  {/await}
{/if}

<style>
  div { overflow-x: auto; }
  svg { display: block; }
  path { fill: none; stroke: var(--muted); }
  polygon { fill: var(--muted); }
  rect { fill: var(--vscode-editor-background); stroke: var(--muted); stroke-opacity: 0.6; }
  text { fill: currentColor; font-size: 11px; dominant-baseline: central; text-anchor: middle; }
</style>
