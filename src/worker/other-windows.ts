import { randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { type FSWatcher, watch } from "chokidar";
import writeFileAtomic from "write-file-atomic";
import * as z from "zod";
import type { ShownElsewhere } from "../model/places";
import { SECOND } from "../model/time";
import { ifGone } from "../system/errors";

const WAIT_MS = 2 * SECOND;
const LOOK_EVERY_MS = 50;

const answer = z.object({ windowName: z.string(), isRaised: z.boolean() });

/**
 * Asks the other windows to show a session, through the state folder. `<id>.request` holds the session's key.
 * The window that has its terminal writes `<id>.answer`, and the others do nothing.
 */
export class OtherWindows {
  readonly #folder: string;
  readonly #ownRequests = new Set<string>();
  #watcher: FSWatcher | undefined;

  constructor(stateDir: string) {
    this.#folder = path.join(stateDir, "requests");
  }

  async listen(
    show: (key: string) => Promise<ShownElsewhere | undefined>,
    onError: (error: unknown) => void,
  ): Promise<void> {
    await fs.mkdir(this.#folder, { recursive: true, mode: 0o700 });
    const respond = async (file: string) => {
      if (!file.endsWith(".request") || this.#ownRequests.has(file)) return;
      const key = await fs.readFile(file, "utf8").catch(ifGone);
      const shown = key && (await show(key));
      const isAwaited = shown && (await fs.stat(file).catch(ifGone));
      if (isAwaited) await writeFileAtomic(file.replace(/request$/, "answer"), JSON.stringify(shown), { mode: 0o600 });
    };
    this.#watcher = watch(this.#folder, { ignoreInitial: true, depth: 0 })
      .on("add", (file) => void respond(file).catch(onError))
      .on("error", onError);
  }

  async close(): Promise<void> {
    await this.#watcher?.close();
  }

  /** Undefined if no window answers. */
  async askToShow(key: string): Promise<ShownElsewhere | undefined> {
    const stem = path.join(this.#folder, randomUUID());
    const files = { request: `${stem}.request`, answer: `${stem}.answer` };
    this.#ownRequests.add(files.request);
    try {
      await writeFileAtomic(files.request, key, { mode: 0o600 });
      for (let waitedMs = 0; waitedMs < WAIT_MS; waitedMs += LOOK_EVERY_MS) {
        await delay(LOOK_EVERY_MS);
        const json = await fs.readFile(files.answer, "utf8").catch(ifGone);
        if (json) return answer.parse(JSON.parse(json));
      }
      return undefined;
    } finally {
      await Promise.all(Object.values(files).map((file) => fs.rm(file, { force: true })));
      this.#ownRequests.delete(files.request);
    }
  }
}
