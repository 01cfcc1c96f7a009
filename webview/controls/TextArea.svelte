<script lang="ts">
  import './toolkit';

  interface Props {
    value: string;
    label: string;
    placeholder?: string;
    /** Enter was pressed. Shift+Enter starts a new line. */
    onsubmit?: () => void;
    onescape?: () => void;
  }

  let { value = $bindable(), label, placeholder = label, onsubmit, onescape }: Props = $props();
  let element: HTMLElement & { value: string };

  export function focus() {
    requestAnimationFrame(() => element?.focus());
  }

  function onkeydown(event: KeyboardEvent) {
    if (event.isComposing) return;
    if (event.key === 'Escape') onescape?.();
    if (event.key === 'Enter' && !event.shiftKey && onsubmit) {
      event.preventDefault();
      onsubmit();
    }
  }
</script>

<!-- svelte-ignore a11y_no_static_element_interactions (there is a native text area inside) -->
<vscode-text-area bind:this={element} {value} {placeholder} oninput={() => (value = element.value)} {onkeydown}>{label}</vscode-text-area>

<style>
  vscode-text-area { display: block; }
  vscode-text-area::part(label) { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }
  vscode-text-area::part(control) { display: block; max-height: 30vh; padding: 5px 7px; line-height: 18px; field-sizing: content; }
  vscode-text-area::part(control)::placeholder { color: var(--vscode-input-placeholderForeground); }
</style>
