/** Runs a task one at a time. However many requests arrive during a run, they share the one run that follows it. */
export class Coalescer {
  #current: Promise<void> = Promise.resolve();
  #next: Promise<void> | undefined;

  constructor(
    private readonly task: () => Promise<void>,
    private readonly onError: (error: unknown) => void,
  ) {}

  /** Resolves after a run that began after this call. */
  run(): Promise<void> {
    this.#next ??= this.#current.then(() => {
      this.#next = undefined;
      this.#current = this.task().catch(this.onError);
      return this.#current;
    });
    return this.#next;
  }
}
