<script lang="ts">
  import Icon from './Icon.svelte';
  import './toolkit';

  interface Props {
    label: string;
    /** Shown in place of the label, which becomes the tooltip. */
    icon?: string;
    primary?: boolean;
    disabled?: boolean;
    /** Further presses are ignored until what it returns has settled. */
    onpress: () => unknown;
  }

  const { label, icon, primary = false, disabled = false, onpress }: Props = $props();
  let pending = false;

  async function onclick() {
    if (pending || disabled) return;
    pending = true;
    await onpress();
    pending = false;
  }
</script>

{#if icon}
  <!-- Every card has a few of these, and a native button is far cheaper to make than the toolkit's. -->
  <button aria-label={label} title={label} {disabled} {onclick}><Icon {icon} /></button>
{:else}
  <!-- svelte-ignore a11y_click_events_have_key_events, a11y_no_static_element_interactions (there is a native button inside) -->
  <vscode-button appearance={primary ? 'primary' : 'secondary'} {disabled} {onclick}>{label}</vscode-button>
{/if}

<style>
  vscode-button { flex: none; max-width: 100%; --button-padding-horizontal: 8px; --button-padding-vertical: 2px; }
  button { display: flex; flex: none; margin-block: -1px; padding: 1px 2px; border-radius: 4px; color: var(--vscode-icon-foreground); }
  button:hover:enabled { background: var(--vscode-toolbar-hoverBackground); }
  button:disabled { opacity: 0.4; cursor: default; }
</style>
