<!-- @component A disclosure whose body is not rendered until it is opened. -->
<script lang="ts">
  import type { Snippet } from 'svelte';
  import Icon from './Icon.svelte';
  import type { Look } from './look';

  interface Props { label: string; look?: Look; open?: boolean; beside?: Snippet; children: Snippet }

  let { label, look, open = $bindable(false), beside, children }: Props = $props();
</script>

<div class="stack fold">
  <div class="line">
    <button class="line muted small grow" aria-expanded={open} title={label} onclick={() => (open = !open)}>
      <Icon icon={open ? 'chevron-down' : 'chevron-right'} />
      <span class="clip">{label}</span>
      {#if look}<Icon {...look} />{/if}
    </button>
    {@render beside?.()}
  </div>
  {#if open}{@render children()}{/if}
</div>

<style>
  .fold { gap: 4px; }
  button:hover { color: var(--vscode-foreground); }
</style>
