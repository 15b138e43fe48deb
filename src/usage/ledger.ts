// The ledger's folder. A part is written once, whole, under a name of its own, and rows may be repeated in any part,
// so no writer can spoil another's work, and a kill at any point loses nothing that was there.
import fs from "node:fs/promises";
import path from "node:path";
import { ifGone } from "../system/errors";
import { replaceFile } from "../system/replace-file";
import { checkedBody, newName, removeOldDrafts, shortHash, timeIn, withChecksum, writeWhole } from "./files";
import { PART_FORMAT } from "./part";

export const LEDGER_NAME = "ledger.v1";
const PART = ".part";
const DAMAGED = ".damaged";
const MARKER = ".marker";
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

export class Ledger {
  readonly folder: string;
  /** As of the last listing, less those found damaged. */
  parts: Part[] = [];
  /**
   * Changes when rows may have been lost: when the history is forgotten or replaced by a backup, or a part is found
   * damaged. An index entry notes the one under which its transcript was counted, and is read again under any other.
   */
  generation = "";

  #markers: string[] = [];
  /** The marker that the first write leaves, in a folder that has none. */
  #firstMarker = newName();
  #setAside: string[] = [];
  /** The parts found damaged and not yet set aside, each with the name that it will have then. */
  readonly #damaged = new Map<string, string>();
  /** Set while the newest part that was written is missing, to the marker that says so. */
  #lossMarker: string | undefined;
  readonly #forgotten: string;
  /** Names the newest part. It is outside the usage folder, so that restoring a backup of that leaves it as it is. */
  readonly #newestPartFile: string;

  constructor(usageFolder: string) {
    this.folder = path.join(usageFolder, LEDGER_NAME);
    this.#forgotten = path.join(usageFolder, "forgotten");
    this.#newestPartFile = path.join(path.dirname(usageFolder), "newest-usage-part");
    this.#noteGeneration();
  }

  get damagedFiles(): string[] {
    const unmoved = [...this.#damaged.keys()].map((name) => this.#file(name, PART));
    return [...this.#setAside.map((name) => this.#file(name, DAMAGED)), ...unmoved];
  }

  async list(): Promise<void> {
    const newest = await fs.readFile(this.#newestPartFile, "utf8").catch(ifGone);
    const files = (await fs.readdir(this.folder).catch(ifGone)) ?? [];
    const names = namesOf(files, PART).sort();
    const parts = await Promise.all(names.map((name) => this.#describe(name)));
    // A part that has just gone was joined into one that this listing may lack.
    if (parts.includes(undefined) && String(await fs.readdir(this.folder).catch(ifGone)) !== String(files))
      return this.list();
    for (const name of this.#damaged.keys()) if (!names.includes(name)) this.#damaged.delete(name);
    this.parts = parts.flatMap((part) => (part && !this.#damaged.has(part.name) ? part : []));
    this.#setAside = namesOf(files, DAMAGED);
    this.#markers = namesOf(files, MARKER);
    // A part that was joined has gone into a newer one.
    const isLost = newest && ![...names, ...this.#setAside].some((name) => timeIn(name) >= timeIn(newest));
    this.#lossMarker = isLost ? `lost-${shortHash(newest)}` : undefined;
    if (this.#markers.length > 0) this.#firstMarker = newName();
    this.#noteGeneration();
  }

  /** Undefined if it is damaged. Throws ENOENT if it has been joined into another since the listing. */
  async read(part: Part): Promise<Buffer | undefined> {
    const file = await fs.readFile(this.#file(part.name, PART));
    const body = checkedBody(PART_FORMAT, file);
    if (body) return body;
    // A part that is put back can be damaged again, and must not replace the first.
    this.#damaged.set(part.name, `${part.name}.${shortHash(file)}`);
    this.parts = this.parts.filter(({ name }) => name !== part.name);
    this.#noteGeneration();
    return undefined;
  }

  /** Makes the present generation the one that other processes see, and sets damaged parts aside. */
  async mark(): Promise<void> {
    const markers = this.#wantedMarkers().filter((name) => !this.#markers.includes(name));
    if (markers.length + this.#damaged.size === 0) return;
    await fs.mkdir(this.folder, { recursive: true, mode: 0o700 });
    for (const name of markers) await fs.writeFile(this.#file(name, MARKER), "", { mode: 0o600 });
    for (const [name, asideName] of this.#damaged)
      await replaceFile(this.#file(name, PART), this.#file(asideName, DAMAGED)).catch(ifGone);
    await this.list();
  }

  async append(body: Buffer): Promise<Part> {
    const name = newName();
    await writeWhole(this.#file(name, PART), withChecksum(PART_FORMAT, body), true);
    await fs.writeFile(this.#newestPartFile, name, { mode: 0o600 });
    const part = (await this.#describe(name)) ?? { name, bytes: body.length, signature: name };
    this.parts = [...this.parts, part];
    return part;
  }

  /** The parts that are worth joining now. None while a loss is unmarked, which a new part would hide. */
  get smallParts(): Part[] {
    if (this.#lossMarker && !this.#markers.includes(this.#lossMarker)) return [];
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
    await this.removeLeftovers();
    await replaceFile(this.folder, this.#forgotten).catch(ifGone);
    await this.removeLeftovers();
    await this.list();
  }

  /** Removes what killed processes left. */
  async removeLeftovers(): Promise<void> {
    await fs.rm(this.#forgotten, { recursive: true, force: true, maxRetries: 3 });
    await removeOldDrafts(this.folder);
  }

  #file(name: string, suffix: string): string {
    return path.join(this.folder, name + suffix);
  }

  async #describe(name: string): Promise<Part | undefined> {
    const stat = await fs.stat(this.#file(name, PART)).catch(ifGone);
    return stat && { name, bytes: stat.size, signature: `${name} ${stat.size} ${stat.mtimeMs}` };
  }

  #wantedMarkers(): string[] {
    const written = this.#markers.length > 0 ? this.#markers : [this.#firstMarker];
    return [...new Set([...written, ...this.#damaged.values(), ...(this.#lossMarker ? [this.#lossMarker] : [])])];
  }

  #noteGeneration(): void {
    this.generation = shortHash(this.#wantedMarkers().sort().join());
  }
}
