<!-- @component The first items of a list that may be long, with a button for more. They appear a few to a frame, so that no frame is long. -->
<script lang="ts" generics="T">
  import type { Snippet } from 'svelte';
  import { filling } from './filling.svelte';

  interface Props { items: T[]; key: (item: T) => string; size?: number; row: Snippet<[T]> }

  const { items, key, size = 32, row }: Props = $props();
  let pages = $state(1);
  const left = $derived(items.length - pages * size);
  const list = filling(() => Math.min(items.length, pages * size), 2);
</script>

{#each items.slice(0, Math.min(list.shown, pages * size)) as item (key(item))}{@render row(item)}{/each}
{#if left > 0}<button class="link small" onclick={() => (pages += 1)}>Show more ({left})</button>{/if}
