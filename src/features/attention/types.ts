export interface AttentionCalls {
  /** Clears whatever each session needs of the user, in every window and the CLI. A wait is dismissed. */
  markSeen(keys: string[]): Promise<void>;
  /** True for exactly one caller, across all windows. */
  markNoticeShown(episode: string): Promise<boolean>;
}

/** The times up to which the user has seen what one session needs, and the checkouts over its work. */
export interface SeenUntil {
  attention: number;
  checkouts: number;
}
