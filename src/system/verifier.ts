import type { Liveness } from "../model/session";
import { SECOND } from "../model/time";
import type { ProcessIdentity, System } from "./system";

/** Start times are rounded, and are compared with a clock that may have been adjusted since. */
const START_SLACK_MS = 5 * SECOND;

/** A file's word that some process is running. */
export interface ProcessClaim {
  pid: number;
  /** The process's start time, in the OS's own notation. */
  startToken: string | undefined;
  /** When the process wrote the claim. A process that began later has only inherited the pid. */
  claimedAt: number | undefined;
}

function compare(claim: ProcessClaim, found: ProcessIdentity | undefined): Liveness {
  if (!found) return "unknown";
  if (claim.startToken !== undefined) {
    const same = found.startedAs(claim.startToken);
    return same === undefined ? "unknown" : same ? "alive" : "dead";
  }
  if (claim.claimedAt === undefined) return "unknown";
  return found.startedAt <= claim.claimedAt + START_SLACK_MS ? "alive" : "dead";
}

const keyOf = ({ pid, startToken, claimedAt }: ProcessClaim) => `${pid} ${startToken ?? claimedAt}`;

/** Identifies each claimed process once, which may take a helper program, and from then on only asks whether it runs. */
export class ProcessVerifier {
  #verdicts = new Map<string, Liveness>();

  constructor(private readonly system: System) {}

  async verify(claims: ProcessClaim[]): Promise<void> {
    const verdicts = new Map<string, Liveness>();
    const unseen: ProcessClaim[] = [];
    for (const claim of claims) {
      const known = this.system.isRunning(claim.pid) ? this.#verdicts.get(keyOf(claim)) : "dead";
      if (known) verdicts.set(keyOf(claim), known);
      else unseen.push(claim);
    }
    try {
      const found = unseen.length > 0 ? await this.system.identify(unseen.map(({ pid }) => pid)) : [];
      const byPid = new Map(found.map((identity) => [identity.pid, identity]));
      for (const claim of unseen) verdicts.set(keyOf(claim), compare(claim, byPid.get(claim.pid)));
    } finally {
      this.#verdicts = verdicts;
    }
  }

  verdictOn(claim: ProcessClaim): Liveness {
    return this.#verdicts.get(keyOf(claim)) ?? "unknown";
  }
}
