import { errorMessage, type Problem, type ReportProblems } from "../model/problem";
import { KeyedQueue } from "../system/keyed-queue";

export const failedStep = (step: string, folder: string, error: unknown): Problem => ({
  path: folder,
  message: `${step} failed: ${errorMessage(error)}`,
  fix: "Check that the disk responds and has room. If it does, please report this with the log.",
  affectsFigures: true,
});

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
      this.report(step, [failedStep(step, this.folder, error)]);
      return undefined;
    }
  }
}
