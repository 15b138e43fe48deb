import type { DecoderOutput } from "../../transcripts/format";
import { asFields, asText, type Fields } from "../shared/fields";
import { baseName, isSameModel } from "./models";
import { printedModel, printedWindow } from "./printed";
import type { Reply } from "./records";
import type { ClaudeState } from "./state";

/** Versions that record no provider still show it in the ids of its replies. */
const PROVIDER_BY_ID_PREFIX = { msg_bdrk_: "bedrock", msg_vrtx_: "vertex" };

/** Follows which model replies, which one the user chose, and what window Claude Code printed for it. */
export class ModelTracker {
  constructor(
    private readonly state: ClaudeState,
    private readonly output: DecoderOutput,
  ) {}

  noteReply({ id, model, requestedModel }: Reply): void {
    const { recorded, choice } = this.state;
    if (model && model !== recorded.model) {
      recorded.model = model;
      const provider = Object.entries(PROVIDER_BY_ID_PREFIX).find(([prefix]) => id?.startsWith(prefix))?.[1];
      this.output.emit({ type: "details", details: { model, ...(provider && { provider }) } });
    }
    if (requestedModel) this.#choose(requestedModel);
    // What `/model` printed holds for as long as that model replies.
    else if (choice?.isPrinted && model && baseName(choice.model) !== baseName(model)) this.#choose(undefined);
  }

  noteAttachment(attachment: Fields): void {
    const model = attachment["type"] === "model" && asText(asFields(attachment["identity"])?.["modelId"]);
    if (model) this.#choose(model);
  }

  /** For the output of a command such as `/model` or `/context`. */
  notePrinted(text: string, at: number | null): void {
    const { state, output } = this;
    const [tokens, model] = [printedWindow(text), printedModel(text)];
    if (tokens !== undefined) output.emit({ type: "window", at, tokens });
    if (model === undefined) return;
    const isPending = !isSameModel(model, state.choice?.model ?? state.recorded.model ?? model);
    if (state.choice && !isPending) return;
    state.choice = { model, isPrinted: true };
    output.emit({ type: "modelChoice", model, isPending });
  }

  #choose(model: string | undefined): void {
    const { state } = this;
    if (model === state.choice?.model && !state.choice?.isPrinted) return;
    state.choice = model === undefined ? null : { model, isPrinted: false };
    this.output.emit({ type: "modelChoice", model: model ?? null, isPending: false });
  }
}
