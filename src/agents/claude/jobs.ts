// `jobs/<id>/state.json`: what a background job needs, and which conversation it took over.
import path from "node:path";
import * as z from "zod";
import type { Presence } from "../../model/liveness";
import type { Problem } from "../../model/problem";
import { label } from "../../model/text";
import { json } from "../shared/json-text";
import { text } from "../shared/schema";
import { SideFiles } from "../shared/side-files";

const parse = json(z.object({ state: text, needs: text, movedFromSessionId: text }));
export type Job = ReturnType<typeof parse>;

export class Jobs {
  readonly #files = new SideFiles();

  constructor(private readonly home: string) {}

  problems(): Problem[] {
    return this.#files.problems();
  }

  retryFailed(): Promise<void> {
    this.#files.expire();
    return this.#files.retryFailed();
  }

  /** No event tells of a change to these files, so each call looks at the disk. */
  async read(jobId: string | undefined): Promise<Job | undefined> {
    this.#files.expire();
    return jobId && /^[\w-]+$/.test(jobId)
      ? this.#files.read(path.join(this.home, "jobs", jobId, "state.json"), parse)
      : undefined;
  }
}

/** Claude Code marks a job `blocked` when it needs an answer, while its pointer still says idle. */
export function withJob(presence: Presence, job: Job | undefined): Presence {
  if (job?.state !== "blocked") return presence;
  const waitText = label(job.needs?.replace(/^approve /, ""));
  if (presence.activity?.state === "waiting") return { ...presence, waitText };
  if (presence.activity?.state !== "idle") return presence;
  return { ...presence, activity: { state: "waiting", detail: "question", wants: "question" }, waitText };
}
