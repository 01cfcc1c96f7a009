<!-- @component The first items of a list that may be long, with a button for more. They appear a few to a frame, so that no frame is long. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import { inOwnFrame } from './frames';

  interface Props { items: T[]; key: (item: T) => string; size?: number; row: Snippet<[T]> }

  const STEP = 3;

  const { items, key, size = 32, row }: Props = $props();
  let pages = $state(1);
  let shown = $state(1);
  const left = $derived(items.length - pages * size);
  const growing = $derived(shown < Math.min(items.length, pages * size));

  $effect(() => {
    const next = Math.min(shown + STEP, pages * size);
    if (growing) return inOwnFrame(() => (shown = next));
  });
</script>

{#each items.slice(0, shown) as item (key(item))}{@render row(item)}{/each}
{#if left > 0}<button class="link small" onclick={() => (pages += 1)}>Show more ({left})</button>{/if}
