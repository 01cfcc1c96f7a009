<!-- @component A reply as it arrives. Its finished blocks are set aside, so a new word costs the same however long the reply is. -->
<script lang="ts">
  import Markdown from './Markdown.svelte';
  import { cutter } from './markdown';

  const { agent, text }: { agent: string; text: string } = $props();
  const cut = cutter();
</script>

<div class="stack">{#each cut(text) as piece, index (index)}<Markdown {agent} text={piece} />{/each}</div>

<style>
  div { gap: 8px; }
  /* Joining a long reply lays out only what is in view. */
  div > :global(:not(:last-child) > *) { content-visibility: auto; contain-intrinsic-block-size: auto 3em; }
</style>
