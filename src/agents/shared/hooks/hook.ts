import path from "node:path";

/** What sets one agent's hook apart. */
export interface Hook {
  agentId: string;
  gain: string;
  cost: string;
  /** Why it cannot be connected on this system, if it cannot. */
  refusal?: string | undefined;
  /** The agent's folder that the hook goes into. Undefined if this home holds only transcripts. */
  findFolder(): Promise<string | undefined>;
  /** The text of each of its files, by path. */
  filesIn(folder: string, reportsFolder: string): Record<string, string>;
  /** Set where the hook is the agent's only sign of life. */
  provesLife?: true;
  /** Set where no event follows the user's answer. */
  missesAnswers?: true;
}

export const hooksFolder = (stateDir: string): string => path.join(stateDir, "hooks");
export const reportsFolderOf = (stateDir: string, agentId: string): string => path.join(hooksFolder(stateDir), agentId);
