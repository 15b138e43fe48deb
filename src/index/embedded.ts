// Subagents whose records are in their parent's transcript. One read folds them all into the parent's entry.
import type { Transcript } from "../agents/agent";
import { embeddedTranscript } from "../model/embedded";
import { blankFacts, type Facts } from "../model/facts";

/** Adds the subagent to its parent's facts if it is new. */
export function embeddedFacts(parent: Facts, id: string): Facts {
  parent.embedded ??= [];
  const known = parent.embedded.findLast((facts) => facts.id === id);
  if (known) return known;
  const { cwd, branch, version } = parent;
  const facts = blankFacts({ id, parentId: parent.id, role: "subagent", cwd, branch, version });
  parent.embedded.push(facts);
  return facts;
}

export const embeddedIn = ({ path, facts }: Transcript): Transcript[] =>
  (facts.embedded ?? []).map((own) => ({ path: embeddedTranscript(path, own.id ?? ""), facts: own }));
