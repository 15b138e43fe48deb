import type { Format } from "../../transcripts/format";
import { asFields } from "../shared/fields";
import { QwenDecoder, type QwenState } from "./decoder";

export const format: Format<QwenState> = {
  initialState: ({ role }) => ({
    isSubagent: Boolean(role),
    recorded: {},
    window: null,
    hasResponse: false,
    command: null,
    calls: [],
    prompts: [],
  }),
  createDecoder(state, output) {
    const decoder = new QwenDecoder(state, output);
    return (records) => {
      for (const record of records) {
        const row = asFields(output.parse(record));
        if (row) decoder.decode(row, record.line);
      }
    };
  },
};
