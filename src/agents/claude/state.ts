import type { Details } from "../../model/facts";
import type { TokenTotals } from "../../model/session";
import { type Copies, noCopies } from "./copies";
import type { Queue } from "./queue";
import type { SpendState } from "./spend";

/** What the decoder remembers between rows. */
export interface ClaudeState {
  isSubagent: boolean;
  /** Early versions put a subagent's file where its name does not tell whose it is. */
  lacksParent: boolean;
  /** The conversation has gone on under another id. */
  hasMoved: boolean;
  /** As last emitted, so that only a change is emitted again. */
  recorded: Partial<Record<"cwd" | "gitBranch" | "version" | "entrypoint" | "agentName" | "model", string>>;
  /** The responses since the last prompt, newest first. Several, because two processes can interleave their rows. */
  responseIds: string[];
  lastUsage: TokenTotals | null;
  idWithoutUsage: string | null;
  /** The model as the user chose it, with any `[1m]`. The replies' own `model` never has the suffix. */
  choice: { model: string; isPrinted: boolean } | null;
  leastTokens: number | null;
  cacheLifetimeMs: number | null;
  copies: Copies;
  queue?: Queue;
  spend?: SpendState;
}

export const initialState = ({ role, parentId }: Partial<Details>): ClaudeState => ({
  isSubagent: Boolean(role),
  lacksParent: Boolean(role) && !parentId,
  hasMoved: false,
  recorded: {},
  responseIds: [],
  lastUsage: null,
  idWithoutUsage: null,
  choice: null,
  leastTokens: null,
  cacheLifetimeMs: null,
  copies: noCopies(),
});
