// What the user is told of a host itself.
import { onHost } from "../../model/hosts";
import type { Problem } from "../../model/problem";
import { plural } from "../../model/text";
import { MINUTE } from "../../model/time";
import { duration } from "../../model/words";
import type { LinkError } from "./causes";
import type { HostStatus } from "./updates";

export interface HostState {
  /** Why the last connection ended, until another has told something. */
  failure?: LinkError | undefined;
  /** Of the present connection, as is all below. */
  status?: HostStatus | undefined;
  /** How far the host's clock is ahead of ours. */
  aheadMs?: number | undefined;
  /** Their errors, by step. */
  failedSteps?: Map<string, string> | undefined;
}

export function problemsOf(name: string, { failure, status, aheadMs = 0, failedSteps }: HostState): Problem[] {
  const own = (message: string, fix: string): Problem => ({
    code: "host-failed",
    path: name,
    message: `${name}: ${message}`,
    fix,
    affectsFigures: true,
  });
  if (failure) return [own(failure.message, failure.fix)];
  const unread = status && !status.isStarting && !status.scan ? status.unread : 0;
  const clock = `Its clock is ${duration(Math.abs(aheadMs))} ${aheadMs > 0 ? "ahead" : "behind"}, so ages are off, and a notice may be missed.`;
  return [
    ...(Math.abs(aheadMs) > MINUTE ? [own(clock, "Set the clocks of both machines by the network.")] : []),
    ...(unread > 0 ? [own(`${plural(unread, "transcript")} not read yet.`, 'Run "Rescan transcripts".')] : []),
    ...[...(failedSteps ?? [])].map(([step, error]) =>
      own(`${step} failed: ${error}`, "Doctor shows the host's own report."),
    ),
    ...(status?.problems ?? []).map((problem) => ({ ...problem, path: onHost(name, problem.path) })),
  ];
}

/** Undefined unless its sessions are on their way. */
export function progressOf(name: string, { failure, status }: HostState): string | undefined {
  if (failure) return undefined;
  if (status?.scan) return `Reading ${name}: ${status.scan.done} of ${status.scan.total}`;
  return status?.isStarting === false ? undefined : `Connecting to ${name}…`;
}
