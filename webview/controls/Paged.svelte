<!-- @component The first items of a list that may be long, with a button for more. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';

  interface Props { items: T[]; key: (item: T) => string; size?: number; row: Snippet<[T]> }

  const { items, key, size = 32, row }: Props = $props();
  let pages = $state(1);
  const left = $derived(items.length - pages * size);
</script>

{#each items.slice(0, pages * size) as item (key(item))}{@render row(item)}{/each}
{#if left > 0}<button class="link small" onclick={() => (pages += 1)}>Show more ({left})</button>{/if}
