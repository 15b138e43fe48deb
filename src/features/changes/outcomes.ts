// Joins each call to its result, to tell what was really done to files.
import type { FileUse, RecordedChange, ToolResult } from "../../model/conversation";
import type { Position, SessionEvent } from "../../model/events";
import { FILE_TIME_SLACK_MS } from "../../model/time";
import { CallPairs } from "../breakdown/call-pairs";

export interface DoneUse extends FileUse {
  recorded: RecordedChange | undefined;
  callId: string;
  /** Of the call. */
  line: number;
  calledAt: number | null;
  at: number | null;
}

/** Some agents do not record whether a write made its file. The file's own date of birth may tell. */
export function isUnrecordedCreation({ action, recorded, calledAt, at }: DoneUse, createdAt = 0): boolean {
  const isDuringCall =
    createdAt >= (calledAt ?? Infinity) - FILE_TIME_SLACK_MS && createdAt <= (at ?? 0) + FILE_TIME_SLACK_MS;
  return action === "write" && !recorded && isDuringCall;
}

type Call = Pick<DoneUse, "line" | "calledAt"> & { asked: FileUse[] };
type Outcome = Omit<ToolResult, "text">;

const isSamePath = (recorded: string, asked: string) => {
  const [whole, end] = [recorded, asked].map((path) => `/${path.replaceAll("\\", "/").replace(/^\.?\//, "")}`);
  return whole?.endsWith(end ?? "");
};

/** Passes on the reads and changes whose result says that they succeeded. */
export class FileOutcomes {
  readonly #pairs = new CallPairs<Call, Outcome>();

  constructor(private readonly onUse: (use: DoneUse) => void) {}

  add(event: SessionEvent, { line }: Position): void {
    this.#pairs.see(event);
    if (event.type === "toolCall") {
      const call = { line, calledAt: event.at, asked: event.files ?? [] };
      const early = this.#pairs.addCall(event.id, call);
      // What such a result named itself was passed on when it came.
      if (early && !early.files) this.#passOn(call, early);
    } else if (event.type === "toolResult") {
      const { text: _unneeded, ...outcome } = event;
      this.#passOn(this.#pairs.addResult(event.callId, outcome) ?? { line, calledAt: event.at, asked: [] }, outcome);
    }
  }

  #passOn({ asked, ...call }: Call, { files, isError, recorded = [], callId, at }: Outcome): void {
    const uses = files ?? (isError ? [] : asked);
    const unclaimed = [...recorded];
    for (const use of uses) {
      const index = unclaimed.findIndex(({ path = "" }) => uses.length === 1 || isSamePath(path, use.path));
      const [own] = index < 0 || use.action === "read" ? [] : unclaimed.splice(index, 1);
      this.onUse({ ...use, ...call, recorded: own, callId, at: at ?? call.calledAt });
    }
  }
}

/** The same for a whole transcript, with the subagents that are recorded in it. */
export class TranscriptOutcomes {
  readonly #bySubagent = new Map<string | undefined, FileOutcomes>();

  constructor(private readonly onUse: (use: DoneUse, subagentId: string | undefined) => void) {}

  add(outer: SessionEvent, position: Position): void {
    const [id, event] = outer.type === "embedded" ? [outer.subagentId, outer.event] : [undefined, outer];
    const outcomes = this.#bySubagent.get(id) ?? new FileOutcomes((use) => this.onUse(use, id));
    this.#bySubagent.set(id, outcomes);
    outcomes.add(event, position);
  }
}
