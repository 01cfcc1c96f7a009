<!-- @component Preformatted text. It can scroll, so the keyboard can reach it. -->
<script lang="ts">
  const { text }: { text: string } = $props();
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex -->
<pre tabindex="0">{text}</pre>
