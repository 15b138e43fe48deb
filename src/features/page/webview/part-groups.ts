// A breakdown's parts as a tree: by kind, then by name, then each by itself.

import { groupsOf } from "../../../model/groups";
import { KIND_TITLES, type Part } from "../../breakdown/types";

export interface Group extends Part {
  /** Holds no text, since it is saved. */
  id: string;
  /** The largest first. Empty for a single part. */
  children: Group[];
}

function join(id: string, first: Part, members: Group[]): Group {
  const children = members.sort((a, b) => b.tokens - a.tokens);
  const tokens = children.reduce((sum, child) => sum + child.tokens, 0);
  return {
    ...first,
    id,
    children,
    tokens,
    line: children[0]?.line ?? null,
    estimate: children.some((child) => child.estimate),
  };
}

export function groupParts(parts: Part[]): Group[] {
  const kinds = groupsOf(parts, ({ kind }) => kind).map((ofKind) => {
    const [{ kind }] = ofKind;
    const names = groupsOf(ofKind, ({ name }) => name).map((named, index) => {
      const id = `${kind}-${index}`;
      if (named.length === 1) return { ...named[0], id, children: [] };
      return join(
        id,
        named[0],
        named.map((part, nth) => ({ ...part, id: `${id}-${nth}`, children: [] })),
      );
    });
    return { ...join(kind, ofKind[0], names), name: KIND_TITLES[kind], path: undefined, tool: undefined };
  });
  return kinds.sort((a, b) => b.tokens - a.tokens);
}
