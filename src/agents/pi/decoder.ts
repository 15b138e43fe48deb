import { type ActivityState, IDLE, INTERRUPTED, WORKING } from "../../model/facts";
import { parseTime } from "../../model/time";
import type { DecoderOutput } from "../../transcripts/format";
import { asCount, asFields, asText, type Fields } from "../shared/fields";
import { unknownRecord } from "../shared/unknown-record";
import { totalOf } from "../shared/usage";
import { conversationIn, promptIn } from "./conversation";
import { estimatedTokens } from "./estimate";
import { isKnown } from "./record-types";
import { spendIn, usageIn, withoutSubagents } from "./spend";
import type { PiState } from "./state";
import { type Fill, Tree } from "./tree";

const COMPACTED = "Pi shows no figure after a compaction, until the next reply.";
const ESTIMATED = "As in Pi's footer, what no reply has measured yet is estimated from its length.";

function grown(fill: Fill, added: number): Fill {
  if (added === 0) return fill;
  return {
    tokens: fill.tokens === null ? null : fill.tokens + added,
    isMeasured: false,
    estimate: fill.estimate + added,
  };
}

function activityAfter({ role, stopReason }: Fields): ActivityState | undefined {
  if (role === "user" || role === "toolResult") return WORKING;
  if (role !== "assistant") return role === "bashExecution" ? IDLE : undefined;
  // Pi asks for no approvals, so an open call is a running one.
  return stopReason === "toolUse" ? WORKING : stopReason === "aborted" ? INTERRUPTED : IDLE;
}

/** What each entry of a Pi transcript means. */
export class PiDecoder {
  readonly #tree: Tree;

  constructor(
    private readonly state: PiState,
    private readonly output: DecoderOutput,
  ) {
    this.#tree = new Tree(state.nodes);
  }

  decode(entry: Fields, line: number): void {
    const { state, output } = this;
    if (!isKnown(entry)) output.emit(unknownRecord(entry, entry["type"]));
    if (typeof entry["type"] !== "string") return;
    const recordedAt = parseTime(asText(entry["timestamp"]));
    const at = output.checkTime(recordedAt);
    if (entry["type"] === "session") {
      state.forkedAt = (entry["parentSession"] ?? entry["branchedFrom"]) ? recordedAt : null;
      output.emit({ type: "details", details: { cwd: asText(entry["cwd"]) ?? null } });
      return;
    }

    const parent = this.#tree.parentFor(entry["parentId"]);
    const before = this.#tree.fillAt(parent);
    const hasMoved = parent !== this.#tree.leaf;
    if (hasMoved) {
      if (output.needs === "text") output.emit({ type: "rewind", at, ...this.#tree.between(this.#tree.leaf, parent) });
      output.emit({ type: "activity", at, activity: IDLE });
      this.#show(before);
    }
    const fill = this.#fillAfter(entry, parent, before, at);
    this.#tree.add(asText(entry["id"]) ?? "", parent, line, fill);
    this.#spend(entry);
    if (output.needs === "text") for (const event of conversationIn(entry, at)) output.emit(event);
    const activity = activityAfter(asFields(entry["message"]) ?? {});
    if (activity) output.emit({ type: "activity", at, activity });
    // A measured fill was already emitted with its turn.
    if (fill !== before && !fill.isMeasured) this.#show(fill);
  }

  #show({ tokens, isMeasured }: Fill): void {
    const estimateReason = tokens === null ? COMPACTED : tokens === 0 || isMeasured ? null : ESTIMATED;
    this.output.emit({ type: "figure", tokens: tokens || null, estimateReason });
  }

  #fillAfter(entry: Fields, parent: number, before: Fill, at: number | null): Fill {
    const { state, output } = this;
    const tree = this.#tree;
    switch (entry["type"]) {
      case "message":
        return this.#message(asFields(entry["message"]) ?? {}, before, at);
      case "branch_summary":
      case "custom_message":
        return grown(before, estimatedTokens(entry));
      case "compaction": {
        output.emit({ type: "compaction", at });
        // Format 1 gives a place among the lines, of which the header is the first.
        const place = asCount(entry["firstKeptEntryIndex"]);
        const firstKept = place > 0 && place <= parent + 1 ? place - 1 : tree.indexOf(entry["firstKeptEntryId"]);
        if (output.needs === "text" && firstKept >= 0)
          output.emit({ type: "kept", lines: tree.between(parent, tree.parentOf(firstKept)).dropped });
        const kept = firstKept < 0 ? 0 : Math.max(0, before.estimate - tree.fillBefore(firstKept).estimate);
        return { tokens: null, isMeasured: false, estimate: state.systemTokens + estimatedTokens(entry) + kept };
      }
      case "context_edit": {
        const target = tree.indexOf(entry["targetId"]);
        const removed = tree.fillAt(target).estimate - tree.fillBefore(target).estimate;
        const estimate = Math.max(0, before.estimate - removed) + estimatedTokens(asFields(entry["replacement"]) ?? {});
        return { tokens: before.tokens === null ? null : estimate, isMeasured: false, estimate };
      }
      case "model_change":
        this.#select(entry["provider"], entry["modelId"]);
        return before;
      case "session_info":
        output.emit({ type: "details", details: { userTitle: asText(entry["name"]) ?? null } });
        return before;
      default:
        return before;
    }
  }

  #message(message: Fields, before: Fill, at: number | null): Fill {
    const { state, output } = this;
    const added = estimatedTokens(message);
    switch (message["role"]) {
      case "assistant":
        return this.#reply(message, grown(before, added), at);
      case "user": {
        const text = promptIn(message);
        if (text) output.emit({ type: "prompt", at, text });
        if (state.awaitsTask && (at ?? 0) >= (state.forkedAt ?? 0)) {
          state.awaitsTask = false;
          output.emit({ type: "details", details: { agentTitle: text } });
        }
        break;
      }
      case "toolResult":
        output.emit({ type: "progress", at });
        break;
      case "system":
        state.mayHaveBeenFormat1 = false;
        // Only the first system message is whole. Later ones hold what has changed.
        state.systemTokens ||= added;
    }
    return grown(before, added);
  }

  /** `estimated` is the fill if the reply measures none. */
  #reply(message: Fields, estimated: Fill, at: number | null): Fill {
    const { output } = this;
    const { stopReason } = message;
    const counts = asFields(message["usage"]);
    const usage = usageIn(counts);
    const tokens = asCount(counts?.["totalTokens"]) || totalOf(usage);
    this.#select(message["provider"], message["model"]);
    if (stopReason === "error" || stopReason === "aborted") return estimated;
    if (tokens === 0 || at === null) {
      output.emit({ type: "replyWithoutUsage", isMalformed: typeof counts?.["input"] !== "number" || at === null });
      return estimated;
    }
    output.emit({ type: "turn", at, tokens, usage });
    return { tokens, isMeasured: true, estimate: estimated.estimate };
  }

  #select(namedProvider: unknown, namedModel: unknown): void {
    const { state } = this;
    const [provider, model] = [asText(namedProvider) ?? null, asText(namedModel)];
    if (!model || (model === state.model && provider === state.provider)) return;
    Object.assign(state, { model, provider });
    this.output.emit({ type: "details", details: { model, provider } });
  }

  #spend(entry: Fields): void {
    const { state, output } = this;
    const spend = spendIn(entry, state);
    if (!spend) return;
    output.emit(withoutSubagents(spend, entry));
    if (spend.usd === undefined) return;
    state.usd += spend.usd;
    output.emit({ type: "cost", usd: state.usd });
  }
}
