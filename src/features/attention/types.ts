export interface AttentionCalls {
  /** Clears whatever each session needs of the user, in every window and the CLI. A wait is dismissed. */
  markSeen(keys: string[]): Promise<void>;
  /** True for exactly one caller, across all windows. */
  markNoticeShown(episode: string): Promise<boolean>;
}
