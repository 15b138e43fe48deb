import { type Owner, seniority } from "./rows";

const keyOf = (agent: string, id: string) => `${agent}:${id}`;

/** The sessions and subagents that have spent, each with a number that never changes. */
export class Owners {
  readonly list: Owner[] = [];
  /** By session key. Subagents of different sessions can share one. */
  readonly #byKey = new Map<string, number[]>();
  readonly #byParent = new Map<string, number[]>();

  constructor(owners: Owner[] = []) {
    for (const owner of owners) this.add(owner);
  }

  get(index: number): Owner {
    return this.list[index] as Owner;
  }

  find({ agent, id, parentId }: Owner): number | undefined {
    return this.#byKey.get(keyOf(agent, id))?.find((index) => this.get(index).parentId === parentId);
  }

  add(owner: Owner): number {
    const index = this.list.push({ ...owner }) - 1;
    const file = (groups: Map<string, number[]>, id: string) => {
      const key = keyOf(owner.agent, id);
      if (!groups.get(key)?.push(index)) groups.set(key, [index]);
    };
    file(this.#byKey, owner.id);
    if (owner.parentId !== null) file(this.#byParent, owner.parentId);
    return index;
  }

  /** Returns whether the folder has changed. */
  update(index: number, described: Owner): boolean {
    const [known, { folder, seenAt }] = [this.get(index), described];
    if (seniority(described, known) > 0) known.createdAt = described.createdAt;
    if (folder === null || (known.folder !== null && seenAt < known.seenAt)) return false;
    const hasMoved = folder !== known.folder;
    Object.assign(known, { folder, seenAt });
    return hasMoved;
  }

  /** The main session that an owner's requests count toward. Damaged files can name each other as parents. */
  mainOf(index: number): { agent: string; id: string; folder: string | null } {
    let owner = this.get(index);
    let { folder } = owner;
    const seen = [index];
    while (owner.parentId !== null) {
      const [parent] = this.#byKey.get(keyOf(owner.agent, owner.parentId)) ?? [];
      if (parent === undefined || seen.includes(parent)) return { agent: owner.agent, id: owner.parentId, folder };
      seen.push(parent);
      owner = this.get(parent);
      folder = owner.folder ?? folder;
    }
    return { agent: owner.agent, id: owner.id, folder };
  }

  /** A main session and all its subagents. */
  familyOf(agent: string, id: string): Set<number> {
    const key = keyOf(agent, id);
    const family = new Set([...(this.#byKey.get(key) ?? []), ...(this.#byParent.get(key) ?? [])]);
    for (const member of family)
      for (const child of this.#byParent.get(keyOf(agent, this.get(member).id)) ?? []) family.add(child);
    return family;
  }
}
