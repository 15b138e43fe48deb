import { DEAD, type Presence } from "../../model/liveness";

/** A subagent runs in its parent's process until it has finished. A crash that cut the parent short stopped it too. */
export const subagentPresence = ({ liveness, reason, activity }: Presence, hasFinished = false): Presence =>
  hasFinished ? DEAD : { liveness, activity, ...(reason && { reason }) };
