<!-- @component A scrolling area that comes back where it was left. With `follow` it stays at the end while the reader is there. -->
<script lang="ts" module>
  const positions: Record<string, { top: number; atEnd: boolean }> = {};
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';
  import { on } from 'svelte/events';

  /** Long enough for a list to have filled in. */
  const RETURN_MS = 1000;

  const { id, follow = false, children }: { id: string; follow?: boolean; children: Snippet } = $props();

  function keepPosition(area: HTMLElement) {
    const position = (positions[id] ??= { top: 0, atEnd: follow });
    const isAtEnd = () => area.scrollHeight - area.scrollTop - area.clientHeight < 8;
    let returning = position.top > 0 && !position.atEnd;
    const timer = setTimeout(() => (returning = false), RETURN_MS);

    const observer = new ResizeObserver(() => {
      if (position.atEnd) area.scrollTop = area.scrollHeight;
      else if (returning) {
        area.scrollTop = position.top;
        returning = area.scrollTop < position.top - 1;
      }
    });
    observer.observe(area.firstElementChild as Element);
    observer.observe(area);

    const listeners = [
      on(area, 'scroll', () => {
        if (returning) return;
        // Growth can come between a scroll and its event, so only a move upwards leaves the end.
        position.atEnd = follow && (isAtEnd() || (position.atEnd && area.scrollTop >= position.top));
        position.top = area.scrollTop;
      }),
      // What the reader unfolds must stay under their eyes, so a click decides afresh once it has taken effect.
      on(area, 'click', () => {
        const was = position.atEnd;
        position.atEnd = returning = false;
        requestAnimationFrame(() => (position.atEnd = area.isConnected ? follow && isAtEnd() : was));
      }, { capture: true }),
    ];
    return () => {
      clearTimeout(timer);
      observer.disconnect();
      for (const remove of listeners) remove();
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
