// What the user's own sessions show about a window that is otherwise a guess.
import type { Facts } from "./facts";

/** Plain data: it is saved in the index. */
export type Observation = { at: number; tokens: number } & (
  | { kind: "request" }
  /** The agent compacted by itself, at a fill of `tokens`. */
  | { kind: "compaction" }
  /** The agent reported a window of `tokens`. */
  | { kind: "report"; compactsAt: number | null }
);

/** A window and its trigger, as the last observed rule gives them. */
export interface Rule {
  window: number;
  compactsAt: number;
}

export interface Verdict {
  window: number;
  /** Null if requests have gone past every trigger that is known. */
  compactsAt: number | null;
  /** `confirmed` if all the evidence agrees with the rule. Else the kind that last corrected it, or null for none. */
  basis: "confirmed" | Observation["kind"] | null;
  /** Set if a request was larger than `window`. */
  isOutgrown: boolean;
}

/** An agent compares its trigger with an estimate, so requests and compactions can both lie this far above it. */
const OVERSHOOT = 10_000;

const inThousands = (tokens: number) => Math.floor(tokens / 1000) * 1000;
const showsTrigger = (tokens: number, trigger: number | null) =>
  trigger !== null && tokens >= inThousands(trigger) && tokens <= trigger + OVERSHOOT;

/** A scan asks for the same key at nearly every turn. */
let last: { parts: unknown[]; key: string } = { parts: [{}], key: "" };

/** Sessions of one agent folder share their observations if they have the same key. */
export function observationKey({ version, provider, model, window }: Facts): string {
  const parts = [version, provider, window.chosenModel ?? model];
  if (parts.some((part, index) => part !== last.parts[index])) last = { parts, key: JSON.stringify(parts) };
  return last.key;
}

/** Whether `other` adds nothing to `observation`. */
export function supersedes(observation: Observation, other: Observation): boolean {
  if (observation.kind !== other.kind || observation.at < other.at) return false;
  if (observation.kind === "request") return observation.tokens >= other.tokens;
  return inThousands(observation.tokens) === inThousands(other.tokens);
}

/** Adds an observation, and leaves out whichever then say nothing more. */
export function withObservation<Each extends Observation>(kept: Each[], added: Each): Each[] {
  if (kept.some((observation) => supersedes(observation, added))) return kept;
  return [...kept.filter((observation) => !supersedes(added, observation)), added];
}

/** What one more observation makes of a verdict. Undefined if it shows nothing. */
function correct(rule: Rule, verdict: Verdict, observation: Observation): Verdict | undefined {
  const { kind, tokens } = observation;
  const byRule = { ...rule, basis: kind, isOutgrown: false };
  if (observation.kind === "report") return { ...byRule, window: tokens, compactsAt: observation.compactsAt };

  const window = tokens > verdict.window ? rule.window : verdict.window;
  if (kind === "request") {
    const isPast = (trigger: number | null) => trigger === null || tokens > trigger + OVERSHOOT;
    if (verdict.compactsAt === null ? tokens <= verdict.window : !isPast(verdict.compactsAt)) return undefined;
    const compactsAt = window === rule.window && !isPast(rule.compactsAt) ? rule.compactsAt : null;
    return { window, compactsAt, basis: kind, isOutgrown: tokens > window };
  }

  // The API refused a request that was too large for it, which says nothing about the trigger.
  if (tokens < Math.min(rule.compactsAt, verdict.compactsAt ?? Infinity) / 2) return undefined;
  if (showsTrigger(tokens, verdict.compactsAt) && verdict.basis !== "request") return { ...verdict, basis: kind };
  if (showsTrigger(tokens, rule.compactsAt)) return byRule;
  return { ...byRule, window, compactsAt: inThousands(tokens) };
}

const inOrder = (observations: Observation[]) =>
  observations.toSorted((a, b) => a.at - b.at || Number(b.kind === "request") - Number(a.kind === "request"));

/** The last observation that shows anything wins. */
function verdictAfter(rule: Rule, observations: Observation[]): Verdict {
  let verdict: Verdict = { ...rule, basis: null, isOutgrown: false };
  let allAgree = true;
  for (const observation of observations) {
    verdict = correct(rule, verdict, observation) ?? verdict;
    allAgree &&= verdict.window === rule.window && verdict.compactsAt === rule.compactsAt;
  }
  return allAgree && verdict.basis !== null ? { ...verdict, basis: "confirmed" } : verdict;
}

/** The newest evidence wins, but `own`, which is that of the session's project, outranks the rest. */
export function judge(rule: Rule, own: Observation[], others: Observation[] = []): Verdict {
  const alone = verdictAfter(rule, inOrder(own));
  return alone.basis === "confirmed" ? alone : verdictAfter(rule, [...inOrder(others), ...inOrder(own)]);
}

/** What the sessions of one agent folder have shown. */
export interface SharedObservations {
  /** The folders of the sessions that have shown anything. */
  projects(key: string): string[];
  /** The asking session is read again whenever the answer changes. */
  judge(question: Question): Verdict;
}

export interface Question {
  key: string;
  rule: Rule;
  /** The asking session's folder. */
  project: string | null;
  /** Folders whose sessions say nothing about the others. */
  ignoredProjects: string[];
}
