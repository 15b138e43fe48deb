import type { Format } from "../agent";
import { asFields } from "../fields";
import { QwenDecoder, type QwenState } from "./decoder";

export const format: Format<QwenState> = {
  initialState: ({ role }) => ({
    isSubagent: Boolean(role),
    recorded: {},
    window: null,
    hasResponse: false,
    calls: [],
    prompts: [],
  }),
  createDecoder(state, output) {
    const decoder = new QwenDecoder(state, output);
    return (records) => {
      for (const record of records) decoder.decode(asFields(output.parse(record)) ?? {}, record.line);
    };
  },
};
