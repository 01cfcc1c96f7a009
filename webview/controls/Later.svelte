<!-- @component Renders its content in a task of its own, for what would make this one long. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import { inOwnFrame } from './frames';

  const { children }: { children: Snippet } = $props();
  let due = $state(false);

  // A click and the frame after it can share one task, hence the timer.
  $effect(() => inOwnFrame(() => void setTimeout(() => (due = true))));
</script>

{#if due}{@render children()}{/if}
