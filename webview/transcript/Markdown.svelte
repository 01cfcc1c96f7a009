<script lang="ts">
  import { ask } from '../panel.svelte';
  import { fileNamedBy } from './file-names';
  import { renderMarkdown } from './markdown';
  import { patch } from './patch';

  const { agent, text }: { agent: string; text: string } = $props();

  async function copy(button: Element) {
    if (!(await ask({ type: 'copy', text: button.nextElementSibling?.textContent.replace(/\n$/, '') ?? '' }))) return;
    button.classList.replace('codicon-copy', 'codicon-check');
    setTimeout(() => button.classList.replace('codicon-check', 'codicon-copy'), 1500);
  }

  function onclick({ target }: MouseEvent) {
    const button = (target as Element).closest('button');
    const file = fileNamedBy(button?.dataset.file ?? '');
    if (file) void ask({ type: 'file', agent, ...file });
    else if (button?.hasAttribute('data-copy')) void copy(button);
  }
</script>

<!-- svelte-ignore a11y_click_events_have_key_events, a11y_no_static_element_interactions (the clicks come from buttons inside) -->
<div class="markdown" {onclick} {@attach (element) => patch(element, renderMarkdown(text))}></div>

<style>
  .markdown :global {
    /* A finished block is not laid out or painted again while the reply grows. */
    > * { margin-block: 0 8px; contain: content; }
    > :last-child { margin-bottom: 0; }
    h1, h2, h3, h4, h5, h6 { font-size: inherit; font-weight: 600; }
    ul, ol { padding-left: 20px; }
    ul { list-style: disc; }
    pre { white-space: pre; }
    .code { position: relative; }
    .copy { position: absolute; top: 3px; right: 3px; padding: 3px; border-radius: 4px; background: var(--vscode-editorWidget-background); text-decoration: none; opacity: 0; }
    .code:hover .copy, .code:focus-within .copy { opacity: 1; }
    blockquote { margin-inline: 0; padding: 2px 8px; border-left: 3px solid var(--vscode-textBlockQuote-border); }
    table { display: block; border-collapse: collapse; overflow-x: auto; overflow-wrap: normal; }
    th, td { padding: 2px 6px; border: 1px solid var(--line); text-align: start; }
    hr { border: 0; border-top: 1px solid var(--line); }
    a, button, button code { text-decoration: underline; }
    button code { padding: 0; background: none; color: inherit; }
  }
</style>
