<script lang="ts">
  import type { Look } from './look';

  const { icon, tone }: Look = $props();
</script>

<span class={['codicon', `codicon-${icon}`, icon === 'loading' && 'codicon-modifier-spin']} style:color={tone && `var(--${tone})`} aria-hidden="true"></span>

<style>
  span { flex: none; margin-block: 1px; }
</style>
