<script lang="ts">
  import { renderMarkdown } from './markdown';

  const { text }: { text: string } = $props();
</script>

<!-- eslint-disable-next-line svelte/no-at-html-tags -- renderMarkdown escapes the text's own markup -->
<div class="markdown">{@html renderMarkdown(text)}</div>

<style>
  .markdown :global {
    > * { margin-block: 0 8px; }
    > :last-child { margin-bottom: 0; }
    h1, h2, h3, h4, h5, h6 { font-size: inherit; font-weight: 600; }
    ul, ol { padding-left: 20px; }
    ul { list-style: disc; }
    pre { white-space: pre; }
    blockquote { margin-inline: 0; padding: 2px 8px; border-left: 3px solid var(--vscode-textBlockQuote-border); }
    table { display: block; border-collapse: collapse; overflow-x: auto; overflow-wrap: normal; }
    th, td { padding: 2px 6px; border: 1px solid var(--line); text-align: start; }
    hr { border: 0; border-top: 1px solid var(--line); }
    a { text-decoration: underline; }
  }
</style>
