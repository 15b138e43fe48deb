import type { Format } from "../../transcripts/format";
import { ClaudeDecoder } from "./decoder";
import { decodeSkimming } from "./skim";
import { type ClaudeState, initialState } from "./state";

export const format: Format<ClaudeState> = {
  initialState,
  createDecoder(state, output) {
    const decoder = new ClaudeDecoder(state, output);
    if (output.needs === "figures") return (records) => decodeSkimming(records, decoder, output);
    return (records) => {
      for (const record of records) decoder.decode(output.parse(record));
    };
  },
};
