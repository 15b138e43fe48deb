import type { Format } from "../../transcripts/format";
import { ClaudeDecoder } from "./decoder";
import { figures } from "./figure-fields";
import { type ClaudeState, initialState } from "./state";

export const format: Format<ClaudeState> = {
  initialState,
  figures,
  createDecoder(state, output) {
    const decoder = new ClaudeDecoder(state, output);
    return (records) => {
      for (const record of records) decoder.decode(output.parse(record));
    };
  },
};
