import { SECOND } from "../../model/time";

/** A window that is in use says so this often. */
export const IN_USE_EVERY_MS = 10 * SECOND;

export const CHANNELS = ["desktop", "sound", "command"] as const;
export type ChannelName = (typeof CHANNELS)[number];

export interface Alert {
  /** The attention's kind, or the notice's. Of a burst, that of the most urgent session. */
  kind: string;
  title: string;
  /** Names agents, projects and kinds, and nothing from a conversation. */
  message: string;
  /** With the sessions' titles, and their commands, questions or last words. */
  messageWithText: string;
  keys: string[];
}

export interface TestResult {
  channel: ChannelName;
  outcome: "sent" | "off" | "failed";
  message: string;
}

export interface AlertCalls {
  noteWindow(window: { isInUse: boolean; isRemote: boolean }): Promise<void>;
  /** The user has gone to this session, so its notices become no alerts. */
  noteShown(key: string): Promise<void>;
  testAlert(): Promise<TestResult[]>;
}
