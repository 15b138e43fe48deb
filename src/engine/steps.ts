import { Lanes } from "../index/patience";
import { errorMessage, type Problem } from "../model/problem";

/** Runs named steps of work. One that fails or hangs is a problem until it next succeeds, and stops nothing else. */
export class Steps {
  readonly #lanes = new Lanes();
  readonly #failures = new Map<string, Problem>();

  /** `path` is the folder that the steps work in. */
  constructor(private readonly path: string) {}

  async attempt<Result>(step: string, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await this.#lanes.run(step, work);
      this.#failures.delete(step);
      return result;
    } catch (error) {
      const fix = "Check that the disk responds and has room. If it does, please report this with the log.";
      this.#failures.set(step, {
        path: this.path,
        message: `${step} failed: ${errorMessage(error)}`,
        fix,
        affectsFigures: true,
      });
      return undefined;
    }
  }

  problems(): Problem[] {
    return [...this.#failures.values()];
  }
}
