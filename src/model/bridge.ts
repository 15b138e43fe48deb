export type BridgeAction = "install" | "uninstall";

/** A proposed edit of a file. Null text is a file that does not exist. */
export interface SettingsEdit {
  file: string;
  before: string | null;
  after: string | null;
}

/** What connecting or disconnecting one of an agent's folders would do. */
export interface Offer {
  agent: string;
  agentName: string;
  home: string;
  /** The file or folder that is connected. */
  target: string;
  gain: string;
  cost: string;
  edits: SettingsEdit[];
  /** Why it cannot be done. */
  refusal: string | null;
}

export interface ConnectCalls {
  /** With no ids, for every agent. */
  listOffers(action: BridgeAction, agentIds: string[]): Promise<Offer[]>;
  applyOffer(action: BridgeAction, offer: Offer): Promise<void>;
}
