export type BridgeAction = "install" | "uninstall";

/** A proposed edit of an agent's settings file. Null text is a file that does not exist. */
export interface SettingsEdit {
  file: string;
  before: string | null;
  after: string | null;
}

export type BridgePlan = { home: string; edit: SettingsEdit } | { home: string; refusal: string };

export const NO_BRIDGE_HOME = "No folder of an agent that has a status line was found.";

export interface BridgeCalls {
  planStatusLine(action: BridgeAction): Promise<BridgePlan[]>;
  applyStatusLine(action: BridgeAction, home: string, edit: SettingsEdit): Promise<void>;
}
