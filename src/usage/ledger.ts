// The ledger's folder. A part is written once, whole, under a name of its own, and rows may be repeated in any part,
// so no writer can spoil another's work, and a kill at any point loses nothing that was there.
import { createHash, randomUUID } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { HOUR } from "../model/time";
import { ifGone } from "../system/errors";
import { replaceFile } from "../system/replace-file";
import { checkedBody, withChecksum } from "./part";

export const LEDGER_NAME = "ledger.v1";
const PART = ".part";
const DAMAGED = ".damaged";
const MARKER = ".marker";
const DRAFT = ".tmp";
/** Small parts are joined once there are this many. Large ones are never written again. */
const JOIN = { parts: 16, belowBytes: 256 * 1024 };

export interface Part {
  name: string;
  bytes: number;
  /** Changes if the file does, which only damage can cause. */
  signature: string;
}

const namesOf = (files: string[], suffix: string) =>
  files.filter((file) => file.endsWith(suffix) && !file.startsWith(".")).map((file) => file.slice(0, -suffix.length));

const newName = () => `${Date.now().toString(36)}-${randomUUID()}`;

/** With `flush`, it is on the disk before it has its name. */
export async function writeWhole(file: string, content: string | Buffer, flush = false): Promise<void> {
  const draft = path.join(path.dirname(file), newName() + DRAFT);
  try {
    await fs.writeFile(draft, content, { mode: 0o600, flush });
    await replaceFile(draft, file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  }
}

/** Removes what killed writers left. */
export async function removeOldDrafts(folder: string): Promise<void> {
  for (const name of namesOf((await fs.readdir(folder).catch(ifGone)) ?? [], DRAFT)) {
    const draft = path.join(folder, name + DRAFT);
    const stat = await fs.stat(draft).catch(ifGone);
    if (stat && Date.now() - stat.mtimeMs > HOUR) await fs.rm(draft, { force: true });
  }
}

export class Ledger {
  readonly folder: string;
  /** As of the last listing, less those found damaged. */
  parts: Part[] = [];
  /**
   * Changes when rows may have been lost: when the history is forgotten, or a part is found damaged. An index entry
   * notes the one under which its transcript was counted, and is read again under any other.
   */
  generation = "";

  #markers: string[] = [];
  /** The marker that the first write leaves, in a folder that has none. */
  #firstMarker = newName();
  #setAside: string[] = [];
  /** Found damaged, and not yet set aside. */
  readonly #damaged = new Set<string>();

  constructor(usageFolder: string) {
    this.folder = path.join(usageFolder, LEDGER_NAME);
    this.#noteGeneration();
  }

  get damagedFiles(): string[] {
    const unmoved = [...this.#damaged].map((name) => this.#file(name, PART));
    return [...this.#setAside.map((name) => this.#file(name, DAMAGED)), ...unmoved];
  }

  async list(): Promise<void> {
    const files = (await fs.readdir(this.folder).catch(ifGone)) ?? [];
    const names = namesOf(files, PART).sort();
    const parts = await Promise.all(names.map((name) => this.#describe(name)));
    // A part that has just gone was joined into one that this listing may lack.
    if (parts.includes(undefined) && String(await fs.readdir(this.folder).catch(ifGone)) !== String(files))
      return this.list();
    for (const name of this.#damaged) if (!names.includes(name)) this.#damaged.delete(name);
    this.parts = parts.flatMap((part) => (part && !this.#damaged.has(part.name) ? part : []));
    this.#setAside = namesOf(files, DAMAGED);
    this.#markers = namesOf(files, MARKER);
    if (this.#markers.length > 0) this.#firstMarker = newName();
    this.#noteGeneration();
  }

  /** Undefined if it is damaged. Throws ENOENT if it has been joined into another since the listing. */
  async read(part: Part): Promise<Buffer | undefined> {
    const body = checkedBody(await fs.readFile(this.#file(part.name, PART)));
    if (body) return body;
    this.#damaged.add(part.name);
    this.parts = this.parts.filter(({ name }) => name !== part.name);
    this.#noteGeneration();
    return undefined;
  }

  /** Makes the present generation the one that other processes see, and sets damaged parts aside. */
  async mark(): Promise<void> {
    const markers = [...(this.#markers.length === 0 ? [this.#firstMarker] : []), ...this.#damaged];
    if (markers.length === 0) return;
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    for (const name of markers) await fs.writeFile(this.#file(name, MARKER), "", { mode: 0o600 });
    for (const name of this.#damaged)
      await replaceFile(this.#file(name, PART), this.#file(name, DAMAGED)).catch(ifGone);
    await this.list();
  }

  async append(body: Buffer): Promise<Part> {
    const name = newName();
    await writeWhole(this.#file(name, PART), withChecksum(body), true);
    const part = (await this.#describe(name)) ?? { name, bytes: body.length, signature: name };
    this.parts = [...this.parts, part];
    return part;
  }

  /** The parts that are worth joining now. */
  get smallParts(): Part[] {
    const small = this.parts.filter(({ bytes }) => bytes < JOIN.belowBytes);
    return small.length >= JOIN.parts ? small : [];
  }

  /** The joined part is on the disk before the others go. Undefined if one of them has gone, or is damaged. */
  async join(parts: Part[]): Promise<Part | undefined> {
    const bodies = await Promise.all(parts.map((part) => this.read(part).catch(ifGone)));
    if (!bodies.every((body) => body !== undefined)) return undefined;
    const joined = await this.append(Buffer.concat(bodies));
    for (const { name } of parts) await fs.rm(this.#file(name, PART), { force: true });
    this.parts = this.parts.filter((part) => !parts.includes(part));
    return joined;
  }

  /** The rename is the one step that counts: no process sees some parts gone and the markers still there. */
  async erase(): Promise<void> {
    const forgotten = path.join(path.dirname(this.folder), "forgotten");
    const remove = () => fs.rm(forgotten, { recursive: true, force: true, maxRetries: 3 });
    await remove();
    await replaceFile(this.folder, forgotten).catch(ifGone);
    await remove();
    await this.list();
  }

  #file(name: string, suffix: string): string {
    return path.join(this.folder, name + suffix);
  }

  async #describe(name: string): Promise<Part | undefined> {
    const stat = await fs.stat(this.#file(name, PART)).catch(ifGone);
    return stat && { name, bytes: stat.size, signature: `${name} ${stat.size} ${stat.mtimeMs}` };
  }

  #noteGeneration(): void {
    const markers = new Set([...(this.#markers.length > 0 ? this.#markers : [this.#firstMarker]), ...this.#damaged]);
    this.generation = createHash("sha1")
      .update([...markers].sort().join())
      .digest("base64url")
      .slice(0, 8);
  }
}
