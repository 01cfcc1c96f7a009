<!-- @component A labelled line of text, or with `lines` several. -->
<script lang="ts">
  interface Props { label: string; value: string; placeholder?: string; lines?: boolean; focused?: boolean }

  let { label, value = $bindable(), placeholder, lines = false, focused = false }: Props = $props();
  const focus = (element: HTMLElement) => void (focused && element.focus());
</script>

<label class="field">
  <span class="muted small">{label}</span>
  {#if lines}<textarea class="input" bind:value {placeholder} {@attach focus}></textarea>{:else}<input class="input" bind:value {placeholder} {@attach focus} />{/if}
</label>
