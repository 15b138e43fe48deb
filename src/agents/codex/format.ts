import type { Format } from "../../transcripts/format";
import { CodexDecoder } from "./decoder";
import { figures } from "./figure-fields";
import { type CodexState, initialState } from "./state";

export const format: Format<CodexState> = {
  initialState,
  figures,
  createDecoder(state, output) {
    const decoder = new CodexDecoder(state, output);
    return (records) => {
      for (const record of records) decoder.decode(output.parse(record));
    };
  },
};
