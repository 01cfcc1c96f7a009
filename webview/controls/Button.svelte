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

<!-- svelte-ignore a11y_click_events_have_key_events, a11y_no_static_element_interactions (there is a native button inside) -->
<vscode-button appearance={icon ? 'icon' : primary ? 'primary' : 'secondary'} aria-label={label} title={icon && label} {disabled} {onclick}>
  {#if icon}<Icon {icon} />{:else}{label}{/if}
</vscode-button>

<style>
  vscode-button { flex: none; --button-padding-horizontal: 8px; --button-padding-vertical: 2px; --button-icon-padding: 1px 2px; }
</style>
