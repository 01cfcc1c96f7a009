/** Lets a fixed number of children, or of commands, work at once, first come first served. */
export class Slots {
  private readonly waiting = new Set<() => void>();

  constructor(private free: number) {}

  get isFull(): boolean {
    return this.free === 0;
  }

  /** Resolves with the function that gives the slot back, which may be called more than once. */
  async take(signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    if (this.free > 0) this.free--;
    else {
      await new Promise<void>((resolve, reject) => {
        const leave = () => {
          this.waiting.delete(admit);
          reject(signal.reason as Error);
        };
        const admit = () => {
          this.waiting.delete(admit);
          signal.removeEventListener('abort', leave);
          resolve();
        };
        this.waiting.add(admit);
        signal.addEventListener('abort', leave, { once: true });
      });
    }
    let held = true;
    return () => {
      if (!held) return;
      held = false;
      const [next] = this.waiting;
      if (next) next();
      else this.free++;
    };
  }
}
