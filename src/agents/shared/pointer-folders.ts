// Folders of `<pid>.json` files, in each of which a running agent says which session it holds.
import path from "node:path";
import { errorMessage, type Finding, note, ok, type Problem, trouble } from "../../model/problem";
import type { Liveness } from "../../model/session";
import { plural } from "../../model/text";
import { unreadable } from "../../system/errors";
import type { System } from "../../system/system";
import { ProcessVerifier, type RecordedProcess } from "../../system/verifier";
import { type Listing, listFolder } from "./list-folder";
import { type Parse, SideFiles } from "./side-files";

/** Why a pointer's process is not known to run. */
export const UNVERIFIED_REASONS = {
  elsewhere: "It runs on another host, or in a container whose processes are out of sight.",
  unidentified: "Its process has not been identified.",
};

export class PointerFolders<Pointer> {
  readonly #files = new SideFiles({ keepsValueIfEmpty: true });
  readonly #verifier: ProcessVerifier;
  #listings = new Map<string, Listing>();
  #failures: Problem[] = [];

  constructor(
    private readonly system: System,
    private readonly parse: Parse<Pointer>,
  ) {
    this.#verifier = new ProcessVerifier(system);
  }

  /**
   * Reads every pointer. `unreadableReason` is set if that failed, and then a session with no pointer may still be
   * running.
   */
  async read(
    folders: string[],
  ): Promise<{ found: { file: string; pointer: Pointer }[]; unreadableReason: string | undefined }> {
    const listings = new Map(
      await Promise.all(folders.map(async (folder) => [folder, await listFolder(folder)] as const)),
    );
    const files = [...listings].flatMap(([folder, listing]) =>
      listing.answer === "listed"
        ? listing.names.filter((name) => /^\d+\.json$/.test(name)).map((name) => path.join(folder, name))
        : [],
    );
    this.#files.expire();
    this.#files.retain((file) => files.includes(file));
    const contents = await Promise.all(files.map((file) => this.#files.read(file, this.parse)));
    const illegible = files.filter(
      (file, index) => !contents[index] && this.system.isRunning(Number.parseInt(path.basename(file), 10)),
    );

    this.#failures = [...listings].flatMap(([folder, listing]) =>
      listing.answer === "failed" ? unreadable(folder, listing.error) : [],
    );
    this.#listings = listings;
    return {
      found: files.flatMap((file, index) => (contents[index] ? { file, pointer: contents[index] } : [])),
      unreadableReason: unreadableReasonOf(listings, illegible),
    };
  }

  /** Call after `read`, with the processes that are on this machine. */
  async verify(processes: RecordedProcess[]): Promise<void> {
    await this.#verifier.verify(processes).catch((error) => {
      this.#failures.push({
        path: "processes",
        code: "liveness-unknown",
        message: `Processes cannot be identified: ${errorMessage(error)}`,
        fix: "Check that ps, or PowerShell on Windows, runs.",
        affectsFigures: true,
      });
    });
  }

  verdictOn(process: RecordedProcess): Liveness {
    return this.#verifier.verdictOn(process);
  }

  problems(): Problem[] {
    return [...this.#failures, ...this.#files.problems()];
  }

  diagnose(pointers: { pid: number; unverifiedReason?: string }[], fixIfAbsent: string): Finding[] {
    const folders = [...this.#listings].map(([folder, listing]) => {
      if (listing.answer === "absent") return note(`Pointer folder ${folder} does not exist.`, fixIfAbsent);
      if (listing.answer === "failed") {
        return trouble(
          `Pointer folder ${folder} gave no answer, so no session can be called ended.`,
          "Make it readable.",
        );
      }
      return ok(
        `Pointer folder ${folder} lists ${plural(listing.names.filter((name) => name.endsWith(".json")).length, "pointer")}.`,
      );
    });
    const unverified = pointers.flatMap(({ pid, unverifiedReason }) =>
      unverifiedReason
        ? note(`Process ${pid} cannot be verified. ${unverifiedReason}`, "Run Context Ring where the agent runs.")
        : [],
    );
    return [...folders, ...unverified];
  }
}

function unreadableReasonOf(listings: Map<string, Listing>, illegible: string[]): string | undefined {
  const failed = [...listings].find(([, { answer }]) => answer === "failed");
  if (failed) return `The pointer folder ${failed[0]} cannot be read.`;
  if (![...listings.values()].some(({ answer }) => answer === "listed")) return "No pointer folder exists.";
  return illegible[0] && `The pointer ${illegible[0]} cannot be read, and its process runs.`;
}
