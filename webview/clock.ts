import { createSubscriber } from 'svelte/reactivity';

const everySecond = createSubscriber((update) => {
  const timer = setInterval(update, 1000);
  return () => clearInterval(timer);
});

/** The time. Whatever renders it is rendered again each second; the timer runs only while something does. */
export function now(): number {
  everySecond();
  return Date.now();
}
