/** Runs actions one after another, whether or not the one before failed. */
export class Serial {
  private last: Promise<unknown> = Promise.resolve();

  run<T>(action: () => Promise<T>): Promise<T> {
    const result = this.last.then(action);
    this.last = result.catch(() => undefined);
    return result;
  }

  /** Resolves once what has been asked for so far has run. */
  async drained(): Promise<void> {
    await this.last;
  }
}
