// The sessions that were in play when a host last answered, so that a new window still shows them while it does not.
import fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { needsUser } from "../../model/relevance";
import { DAY, LAST_TIME } from "../../model/time";
import { checkedBody, shortHash, withChecksum } from "../../system/checksum";
import { ifGone } from "../../system/errors";
import { writeWhole } from "../../system/write-whole";
import { withoutText } from "../attention/state";
import type { Known } from "./known-sessions";
import { mainSession } from "./updates";

/** As long as anything else stays in need of the user. */
const KEPT_MS = 7 * DAY;

export const isInPlay = ({ session }: Known): boolean => session.live || needsUser(session);

/** A cache. Of the conversations it holds only the titles. */
export class LastHeard {
  readonly #file: string;

  constructor(stateDir: string, name: string) {
    this.#file = path.join(stateDir, "hosts", shortHash(name));
  }

  /** When the host was first connected under this name. The first call records it. */
  async addedAt(): Promise<number> {
    await fs.mkdir(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    await fs.appendFile(`${this.#file}.added`, "", { mode: 0o600 });
    return Math.floor((await fs.stat(`${this.#file}.added`)).mtimeMs);
  }

  async save(all: Iterable<Known>, now: number): Promise<void> {
    const kept = [...all].filter(isInPlay).map(({ session, heardAt = now }) => ({
      session: { ...session, ...withoutText(session), subagents: [] },
      heardAt,
    }));
    await fs.mkdir(path.dirname(this.#file), { recursive: true, mode: 0o700 });
    await writeWhole(this.#file, withChecksum(Buffer.from(JSON.stringify(kept))));
  }

  /** None if it is damaged, or another release wrote it in another shape. */
  async load(): Promise<Known[]> {
    const file = await fs.readFile(this.#file).catch(ifGone);
    const body = file && checkedBody(file);
    const schema = z.array(z.object({ session: mainSession, heardAt: z.number().max(LAST_TIME) }));
    const saved = schema.safeParse(body && JSON.parse(body.toString())).data ?? [];
    return saved.filter(({ heardAt }) => Date.now() - heardAt < KEPT_MS);
  }

  async remove(): Promise<void> {
    for (const file of [this.#file, `${this.#file}.added`]) await fs.rm(file, { force: true });
  }
}
