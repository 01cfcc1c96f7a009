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
</style>
