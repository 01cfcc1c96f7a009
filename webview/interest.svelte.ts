// What the host sends only while a component shows it. Both functions are for a component's script, and last as long as the component.
import { missingUntil } from '../extension/protocol/excerpts';
import type { Following } from '../extension/protocol/from-panel';
import type { Agent } from '../extension/protocol/state';
import { tell } from './panel.svelte';

const followers: Record<keyof Following, string[]> = { words: [], sentences: [] };
let timer: number | undefined;

/** A view brings many followers at once, and one message covers them all. */
function report(): void {
  clearTimeout(timer);
  timer = setTimeout(() => tell({ type: 'follow', following: followers }));
}

/** Keeps an agent's draft up to date, to the last word or to the last whole sentence. */
export function followDraft(agent: () => string | undefined, by: keyof Following): void {
  const id = $derived(agent());
  $effect(() => {
    const followed = id;
    if (followed === undefined) return;
    followers[by].push(followed);
    report();
    return () => {
      followers[by].splice(followers[by].indexOf(followed), 1);
      report();
    };
  });
}

/** Has the holes in an agent's messages filled, from `start` on. */
export function needMessages(agent: () => Agent, start: () => number): void {
  const from = $derived(start());
  const to = $derived(missingUntil(agent().messages, from));
  $effect(() => {
    if (to !== undefined) tell({ type: 'fetch', agent: agent().id, from, to });
  });
}
