export interface AttentionCalls {
  markSeen(keys: string[]): Promise<void>;
  /** True for exactly one caller, across all windows. */
  markNoticeShown(episode: string): Promise<boolean>;
}
