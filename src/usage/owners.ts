import { compareAge, type Owner } from "./rows";

const NONE: readonly number[] = [];

function addTo(groups: Map<string, number[]>, id: string, owner: number): void {
  if (!groups.get(id)?.push(owner)) groups.set(id, [owner]);
}

/** The sessions and subagents that have spent, each with a number that never changes. */
export class Owners {
  /** Different agents, and the subagents of different sessions, can share an id. */
  readonly #byId = new Map<string, number[]>();
  readonly #byParent = new Map<string, number[]>();
  /** How many are in the maps, which a report by day or model never needs. */
  #mapped = 0;

  constructor(readonly list: Owner[] = []) {}

  get(index: number): Owner {
    return this.list[index] as Owner;
  }

  find({ agent, id, parentId }: Owner): number | undefined {
    return this.#lookUp(this.#byId, id).find(
      (index) => this.get(index).agent === agent && this.get(index).parentId === parentId,
    );
  }

  add(owner: Owner): number {
    return this.list.push({ ...owner }) - 1;
  }

  /** Returns whether it has a new home or folder. */
  update(index: number, described: Owner): boolean {
    const [known, { folder, seenAt }] = [this.get(index), described];
    if (compareAge(described, known) > 0) known.createdAt = described.createdAt;
    const newHomes = described.homes.filter((home) => !known.homes.includes(home));
    if (newHomes.length > 0) known.homes = [...known.homes, ...newHomes];
    if (folder === null || (known.folder !== null && seenAt < known.seenAt)) return newHomes.length > 0;
    const hasMoved = folder !== known.folder || newHomes.length > 0;
    known.folder = folder;
    known.seenAt = seenAt;
    return hasMoved;
  }

  /** The main session that an owner's requests count toward. Damaged files can name each other as parents. */
  mainOf(index: number): Pick<Owner, "agent" | "id" | "folder"> {
    let owner = this.get(index);
    if (owner.parentId === null) return owner;
    let { agent, folder } = owner;
    const seen = [index];
    while (owner.parentId !== null) {
      const parent = this.#lookUp(this.#byId, owner.parentId).find((other) => this.get(other).agent === agent);
      if (parent === undefined || seen.includes(parent)) return { agent, id: owner.parentId, folder };
      seen.push(parent);
      owner = this.get(parent);
      folder = owner.folder ?? folder;
    }
    return { agent, id: owner.id, folder };
  }

  /** A main session and all its subagents. */
  familyOf(agent: string, id: string): Set<number> {
    const family = new Set<number>();
    const add = (members: readonly number[]) => {
      for (const member of members) if (this.get(member).agent === agent) family.add(member);
    };
    add(this.#lookUp(this.#byId, id));
    add(this.#lookUp(this.#byParent, id));
    for (const member of family) add(this.#lookUp(this.#byParent, this.get(member).id));
    return family;
  }

  #lookUp(groups: Map<string, number[]>, id: string): readonly number[] {
    for (; this.#mapped < this.list.length; this.#mapped++) {
      const owner = this.get(this.#mapped);
      addTo(this.#byId, owner.id, this.#mapped);
      if (owner.parentId !== null) addTo(this.#byParent, owner.parentId, this.#mapped);
    }
    return groups.get(id) ?? NONE;
  }
}
