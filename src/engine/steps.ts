import type { ReportProblems } from "../model/problem";
import { failure } from "../system/errors";
import { KeyedQueue } from "../system/keyed-queue";

/** Runs named steps of work. One that fails or hangs is a problem until it next succeeds, and stops nothing else. */
export class Steps {
  readonly #queue = new KeyedQueue();

  constructor(
    private readonly folder: string,
    private readonly report: ReportProblems,
  ) {}

  async attempt<Result>(step: string, work: () => Promise<Result>): Promise<Result | undefined> {
    try {
      const result = await this.#queue.run(step, work);
      this.report(step, []);
      return result;
    } catch (error) {
      this.report(step, [failure(step, this.folder, error)]);
      return undefined;
    }
  }
}
