import type { Format } from "../../transcripts/format";
import { CodexDecoder } from "./decoder";
import { decodeSkimming } from "./skim";
import { type CodexState, initialState } from "./state";

export const format: Format<CodexState> = {
  initialState,
  createDecoder(state, output) {
    const decoder = new CodexDecoder(state, output);
    if (output.needs === "figures") return (records) => decodeSkimming(records, decoder, output);
    return (records) => {
      for (const record of records) decoder.decode(output.parse(record));
    };
  },
};
