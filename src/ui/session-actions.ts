// Which actions a session offers. Rows, pickers, notices and the commands themselves all ask here.
import { isWaiting } from "../model/relevance";
import type { Session } from "../model/session";

export const hasTranscript = ({ transcript }: Session): boolean => transcript !== null;

/** A second agent on the session would write into the same transcript. */
export const mayBeRunning = (session: Session): boolean =>
  session.live || session.held || session.unverified !== null || isWaiting(session);

export const canResume = (session: Session): boolean => session.resume !== null && !mayBeRunning(session);
