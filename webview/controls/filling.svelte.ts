import { inOwnFrame } from './frames';

/** How many of a list's items to show: `step` more each frame, so that no frame is long. For a component's script. */
export function filling(length: () => number, step: number): { shown: number } {
  let shown = $state(step);
  const full = $derived(shown >= length());
  $effect(() => {
    const next = shown + step;
    if (!full) return inOwnFrame(() => (shown = next));
  });
  return {
    get shown() {
      return shown;
    },
  };
}
