import type { DatabaseRecord } from "../../sources/sqlite/record";
import type { Format } from "../agent";
import { OpenCodeDecoder, type OpenCodeState } from "./decoder";
import type { MessageRecord, SessionRecord } from "./rows";

export const format: Format<OpenCodeState> = {
  initialState: () => ({ seen: [], lastAt: null, usd: 0, undone: null, hasFigure: false }),
  createDecoder(state, output) {
    const decoder = new OpenCodeDecoder(state, output);
    return (records) => {
      for (const record of records as DatabaseRecord[]) {
        const value = record.value as MessageRecord | SessionRecord;
        output.moveTo(record);
        if (value.row === "message") decoder.decodeMessage(value);
        else decoder.decodeSession(value);
      }
    };
  },
};
