/** Waits for something that others wait for too, and leaves without disturbing it when `signal` aborts. */
export async function unlessAborted<T>(shared: Promise<T>, signal: AbortSignal): Promise<T> {
  let leave = (): void => undefined;
  const left = new Promise<never>((_, reject) => signal.addEventListener('abort', (leave = () => reject(signal.reason as Error))));
  if (signal.aborted) leave();
  try {
    return await Promise.race([shared, left]);
  } finally {
    signal.removeEventListener('abort', leave);
  }
}
