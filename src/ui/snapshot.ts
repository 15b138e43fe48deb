import type { PlacedSession } from "../model/places";
import type { Problem } from "../model/problem";
import type { Status } from "../model/status";

/** All that the ring and the tree are drawn from. */
export interface Snapshot {
  readonly sessions: ReadonlyMap<string, PlacedSession>;
  /** Undefined until the worker's first update. */
  readonly status: Status | undefined;
  readonly isRestarting: boolean;
  readonly hasWorkspace: boolean;
}

export const isStarting = ({ status }: Snapshot): boolean => status?.isStarting ?? true;

export const visibleProblems = ({ status }: Snapshot): Problem[] =>
  status?.problems.filter(({ affectsFigures }) => affectsFigures) ?? [];

/** While a scan runs, its progress says the same. */
export const unreadCount = ({ status }: Snapshot): number =>
  status && !status.isStarting && !status.scan ? status.unread : 0;
