<script lang="ts">
  import Button from '../controls/Button.svelte';
  import { ask } from '../panel.svelte';
  import type { Action } from './actions';

  const { actions }: { actions: Action[] } = $props();
</script>

{#each actions as { label, icon, primary, request } (label)}<Button {label} {icon} {primary} onpress={() => ask(request)} />{/each}
