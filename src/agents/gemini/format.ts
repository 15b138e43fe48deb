import type { Format } from "../../transcripts/format";
import { asFields } from "../shared/fields";
import { unknownRecord } from "../shared/unknown-record";
import { GeminiDecoder, type GeminiState } from "./decoder";
import { edit } from "./records";

export const format: Format<GeminiState> = {
  initialState: ({ parentId }) => ({
    isSubagent: Boolean(parentId),
    messages: [],
    lastTurn: null,
    lastAt: null,
    leastTokens: null,
  }),
  createDecoder(state, output) {
    const decoder = new GeminiDecoder(state, output);
    return (records) => {
      for (const record of records) {
        const parsed = asFields(output.parse(record));
        if (!parsed) continue;
        const decoded = edit.safeParse(parsed).data;
        if (decoded) decoder.decode(decoded);
        // An edit is named by its key.
        else output.emit(unknownRecord(parsed, parsed["type"] ?? Object.keys(parsed).find((key) => key[0] === "$")));
      }
    };
  },
};
