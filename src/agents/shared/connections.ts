// What the user has connected. The uninstall hook has no settings to find the agents' folders by, so it reads this.
import fs from "node:fs/promises";
import path from "node:path";
import * as z from "zod";
import { shortHash } from "../../system/checksum";
import { ifGone } from "../../system/errors";
import { writeWhole } from "../../system/write-whole";
import { json } from "./json-text";

const connection = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("bridge"), target: z.string() }),
  z.object({ kind: z.literal("server"), target: z.string() }),
  z.object({
    kind: z.literal("hook"),
    target: z.string(),
    files: z.array(z.string()),
    /** The folders that did not exist before. */
    madeFolders: z.array(z.string()),
  }),
]);
export type Connection = z.output<typeof connection>;
type Identity = Pick<Connection, "kind" | "target">;

export class Connections {
  readonly folder: string;

  constructor(stateDir: string) {
    this.folder = path.join(stateDir, "connections");
  }

  fileOf({ kind, target }: Identity): string {
    return path.join(this.folder, `${kind}-${shortHash(target)}.json`);
  }

  async files(): Promise<string[]> {
    const names = (await fs.readdir(this.folder).catch(ifGone)) ?? [];
    return names.filter((name) => name.endsWith(".json")).map((name) => path.join(this.folder, name));
  }

  async read(file: string): Promise<Connection | undefined> {
    const text = await fs.readFile(file, "utf8").catch(ifGone);
    return text ? json(connection)(text) : undefined;
  }

  async has(identity: Identity): Promise<boolean> {
    return (await fs.stat(this.fileOf(identity)).catch(ifGone)) !== undefined;
  }

  async add(added: Connection): Promise<void> {
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    await writeWhole(this.fileOf(added), JSON.stringify(added));
  }

  remove(identity: Identity): Promise<void> {
    return fs.rm(this.fileOf(identity), { force: true });
  }
}
