<!-- @component An icon and a line or two of text. -->
<script lang="ts">
  import Icon from './Icon.svelte';
  import type { Look } from './look';

  const { text, ...look }: Look & { text: string } = $props();
</script>

<p class="line small"><Icon {...look} /><span class={['text grow', look.tone !== 'bad' && look.tone !== 'warn' && 'muted']}>{text}</span></p>
