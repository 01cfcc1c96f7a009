<!-- @component The text of the input box, with completion and history. It is a native text area, as its list must be tied to it by id. -->
<script lang="ts">
  import { tick } from 'svelte';
  import { look, panel } from '../panel.svelte';
  import { completableAt, pathSuggestion, type Suggestion } from './completion';

  interface Props { value: string; placeholder: string; invalid: boolean; onsubmit: () => void; onescape: () => void }

  let { value = $bindable(), placeholder, invalid, onsubmit, onescape }: Props = $props();
  let box: HTMLTextAreaElement;
  /** Where the user last typed. Undefined closes the list. */
  let cursor = $state<number>();
  let index = $state(0);
  /** How far back in the history the text is from, and the text that was there before. */
  let recalled = { back: -1, typed: '' };

  const completable = $derived(cursor === undefined ? undefined : completableAt(value, cursor));
  const query = $derived(completable?.is === 'path' ? completable.query : undefined);
  const suggestions = $derived(completable?.is === 'words' ? completable.suggestions : panel.paths && panel.paths.query === query ? panel.paths.paths.map(pathSuggestion) : []);

  $effect(() => {
    if (query !== undefined) void look({ type: 'paths', query });
  });
  $effect(() => {
    if (!panel.focusWanted) return;
    panel.focusWanted = false;
    void place(Infinity);
  });

  async function place(at: number) {
    await tick();
    box.focus();
    box.setSelectionRange(Math.min(at, value.length), Math.min(at, value.length));
  }

  function oninput() {
    [cursor, index, recalled.back] = [box.selectionStart, 0, -1];
  }

  function accept({ text }: Suggestion) {
    const head = `${value.slice(0, completable?.from)}${text} `;
    value = head + value.slice(cursor).replace(/^ /, '');
    [cursor, index] = [text === '/team' ? head.length : undefined, 0];
    void place(head.length);
  }

  function recall(step: number): boolean {
    const browsing = panel.history[recalled.back] === value;
    if (!browsing) recalled = { back: -1, typed: value };
    const back = recalled.back + step;
    const atEdge = step > 0 ? box.selectionEnd === 0 || (browsing && !value.slice(0, box.selectionStart).includes('\n')) : !value.slice(box.selectionEnd).includes('\n');
    if (!atEdge || back < -1 || back >= panel.history.length) return false;
    [recalled.back, value, cursor] = [back, panel.history[back] ?? recalled.typed, undefined];
    return true;
  }

  /** False for a key that should do what it always does. */
  function handle(key: string): boolean {
    const step = { ArrowUp: 1, ArrowDown: -1 }[key];
    const chosen = suggestions[index];
    // An untouched list after `/team ` must not take the Enter that asks for the status.
    const takesEnter = index > 0 || completable?.from !== cursor;
    if (chosen && step) index = (index - step + suggestions.length) % suggestions.length;
    else if (chosen && (key === 'Tab' || (key === 'Enter' && takesEnter))) accept(chosen);
    else if (chosen && key === 'Escape') cursor = undefined;
    else if (key === 'Escape') onescape();
    else if (key === 'Enter') {
      cursor = undefined;
      onsubmit();
    } else {
      if (/^(Arrow|Home|End)/.test(key)) cursor = undefined;
      return !!step && recall(step);
    }
    return true;
  }

  function onkeydown(event: KeyboardEvent) {
    if (!event.isComposing && !event.shiftKey && !event.altKey && handle(event.key)) event.preventDefault();
  }
</script>

<div class="anchor">
  {#if suggestions.length}
    <div id="suggestions" role="listbox" aria-label="Suggestions">
      {#each suggestions as suggestion, at (suggestion.text)}
        <!-- svelte-ignore a11y_click_events_have_key_events, a11y_interactive_supports_focus (the text area holds the focus and takes the keys) -->
        <div id="suggestion-{at}" class="line" role="option" aria-selected={at === index} onmousedown={(event) => event.preventDefault()} onclick={() => accept(suggestion)}>
          <span class="clip">{suggestion.title}</span> <span class="detail small clip grow">{suggestion.detail}</span>
        </div>
      {/each}
    </div>
  {/if}
  <textarea
    class="input"
    rows="1"
    aria-label="Message to the lead"
    aria-autocomplete="list"
    aria-controls={suggestions.length ? 'suggestions' : undefined}
    aria-activedescendant={suggestions.length ? `suggestion-${index}` : undefined}
    aria-invalid={invalid}
    {placeholder}
    bind:this={box}
    bind:value
    {oninput}
    {onkeydown}
    onblur={() => (cursor = undefined)}
    onclick={() => (cursor = undefined)}
  ></textarea>
</div>

<style>
  .anchor { position: relative; }
  [role='listbox'] { position: absolute; inset: auto 0 calc(100% + 2px); z-index: 1; border: 1px solid var(--vscode-editorSuggestWidget-border); border-radius: 4px; background: var(--vscode-editorSuggestWidget-background); }
  [role='option'] { padding: 2px 7px; cursor: pointer; }
  [aria-selected='false'] .detail { color: var(--muted); }
  [aria-selected='true'] {
    background: var(--vscode-editorSuggestWidget-selectedBackground);
    color: var(--vscode-editorSuggestWidget-selectedForeground);
    outline: 1px dotted var(--vscode-contrastActiveBorder, transparent);
  }
</style>
