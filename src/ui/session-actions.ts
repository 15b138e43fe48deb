// Which actions a session offers. Rows, pickers, notices and the commands themselves all ask here.
import type { Session } from "../model/session";

export const hasTranscript = ({ transcript }: Session): boolean => transcript !== null;

/** A second agent on the session would write into the same transcript. */
export const mayBeRunning = ({ live, held, unverified }: Session): boolean => live || held || unverified !== null;

export const canResume = (session: Session): boolean => session.resume !== null && !mayBeRunning(session);

export const isUnseen = ({ attention }: Session): boolean => attention?.kind === "finished";
