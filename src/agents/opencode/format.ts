import type { Format } from "../agent";
import { OpenCodeDecoder, type OpenCodeState } from "./decoder";
import type { MessageRecord, SessionRecord } from "./rows";

export const format: Format<OpenCodeState> = {
  initialState: () => ({ seen: [], lastAt: null, usd: 0, undone: null, hasFigure: false }),
  createDecoder(state, output) {
    const decoder = new OpenCodeDecoder(state, output);
    return (records) => {
      for (const record of records) {
        const parsed = output.parse(record) as MessageRecord | SessionRecord | undefined;
        if (parsed?.row === "message") decoder.decodeMessage(parsed);
        else if (parsed) decoder.decodeSession(parsed);
      }
    };
  },
};
