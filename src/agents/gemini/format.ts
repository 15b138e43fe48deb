import type { Format } from "../agent";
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
        const decoded = edit.safeParse(output.parse(record)).data;
        if (decoded) decoder.decode(decoded);
      }
    };
  },
};
