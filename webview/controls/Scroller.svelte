<!-- @component A scrolling area that comes back where it was left. With `follow` it stays at the end while the reader is there. -->
<script lang="ts" module>
  const positions: Record<string, { top: number; atEnd: boolean; rejoin: number }> = {};
</script>

<script lang="ts">
  import type { Snippet } from 'svelte';
  import { on } from 'svelte/events';
  import Button from './Button.svelte';

  /** Long enough for a list to have filled in. */
  const RETURN_MS = 1000;

  interface Props {
    id: string;
    follow?: boolean;
    /** A change takes the reader back to the end. */
    rejoin?: number;
    children: Snippet;
  }

  const { id, follow = false, rejoin = 0, children }: Props = $props();
  let element: HTMLElement;
  /** The reader has left the end of something that is followed. */
  let away = $state(false);

  function goToEnd() {
    element.scrollTop = element.scrollHeight;
    element.focus();
  }

  function keepPosition(area: HTMLElement) {
    const position = (positions[id] ??= { top: 0, atEnd: follow, rejoin });
    if (position.rejoin !== rejoin) Object.assign(position, { atEnd: follow, rejoin });
    const isAtEnd = () => area.scrollHeight - area.scrollTop - area.clientHeight < 8;
    let returning = position.top > 0 && !position.atEnd;
    // Lists above the place are still filling in, and the browser would move it down with them.
    area.style.overflowAnchor = returning ? 'none' : '';
    const timer = setTimeout(() => {
      returning = false;
      area.style.overflowAnchor = '';
    }, RETURN_MS);

    const observer = new ResizeObserver(() => {
      if (position.atEnd) {
        area.scrollTop = area.scrollHeight;
        // A view that is still filling in ends higher up than it was left, which is no move by the reader.
        position.top = area.scrollTop;
      } else if (returning) {
        area.scrollTop = position.top;
        returning = area.scrollTop < position.top - 1;
      }
      away = follow && !position.atEnd && !isAtEnd();
    });
    observer.observe(area.firstElementChild as Element);
    observer.observe(area);

    const listeners = [
      on(area, 'scroll', () => {
        if (returning) return;
        // Growth can come between a scroll and its event, so only a move upwards leaves the end.
        position.atEnd = follow && (isAtEnd() || (position.atEnd && area.scrollTop >= position.top));
        position.top = area.scrollTop;
        away = follow && !position.atEnd;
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
<div class="area" tabindex="0" bind:this={element} {@attach keepPosition}><div class={['stack content', follow && 'prose']}>{@render children()}</div></div>
{#if away}<div class="foot"><div class="jump"><Button label="Go to the End" icon="arrow-down" onpress={goToEnd} /></div></div>{/if}

<style>
  .area { position: relative; flex: 1; min-width: 0; min-height: 0; overflow: hidden auto; }
  .content { gap: 10px; padding: 10px 12px; }
  .foot { position: relative; }
  .jump { position: absolute; right: 18px; bottom: 8px; padding: 4px 2px; border: 1px solid var(--line); border-radius: 6px; background: var(--vscode-editorWidget-background); }
  .prose { max-width: 900px; margin-inline: auto; }
</style>
