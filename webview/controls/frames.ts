const waiting = new Set<() => void>();

function next(): void {
  const [first] = waiting;
  if (!first) return;
  waiting.delete(first);
  if (waiting.size) requestAnimationFrame(next);
  first();
}

/** Runs `step` in a frame of its own, after the steps that are waiting already. Returns the function that withdraws it. */
export function inOwnFrame(step: () => void): () => void {
  if (!waiting.size) requestAnimationFrame(next);
  waiting.add(step);
  return () => void waiting.delete(step);
}
