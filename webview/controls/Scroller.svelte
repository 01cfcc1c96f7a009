<!-- @component A scrolling area that comes back where it was left. With `follow` it stays at the end while the reader is there. -->
<script lang="ts" module>
  const positions: Record<string, { top: number; atEnd: boolean }> = {};
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';

  const { id, follow = false, children }: { id: string; follow?: boolean; children: Snippet } = $props();

  function keepPosition(area: HTMLElement) {
    const position = (positions[id] ??= { top: 0, atEnd: follow });
    area.scrollTop = position.top;
    const isAtEnd = () => area.scrollHeight - area.scrollTop - area.clientHeight < 8;
    // What the reader unfolds must stay under their eyes, so a click decides afresh once it has taken effect.
    const onclick = () => {
      position.atEnd = false;
      requestAnimationFrame(() => (position.atEnd = follow && isAtEnd()));
    };
    const onscroll = () => {
      // Growth can come between a scroll and its event, so only a move upwards leaves the end.
      position.atEnd = follow && (isAtEnd() || (position.atEnd && area.scrollTop >= position.top));
      position.top = area.scrollTop;
    };
    const observer = new ResizeObserver(() => {
      if (position.atEnd) area.scrollTop = area.scrollHeight;
    });
    observer.observe(area.firstElementChild as Element);
    observer.observe(area);
    area.addEventListener('scroll', onscroll, { passive: true });
    area.addEventListener('click', onclick);
    return () => {
      area.removeEventListener('click', onclick);
      observer.disconnect();
      area.removeEventListener('scroll', onscroll);
    };
  }
</script>

<!-- svelte-ignore a11y_no_noninteractive_tabindex (the keyboard has to be able to scroll it) -->
<div class="area" tabindex="0" {@attach keepPosition}><div class={['stack content', follow && 'prose']}>{@render children()}</div></div>

<style>
  .area { position: relative; flex: 1; min-width: 0; min-height: 0; overflow: hidden auto; }
  .content { gap: 10px; padding: 10px 12px; }
  .prose { max-width: 900px; margin-inline: auto; }
</style>
