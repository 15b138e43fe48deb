/** What every page can ask of the editor. */
export interface HostCalls {
  /** The page has loaded, and listens for events. */
  ready(): void;
  logError(message: string): void;
}
