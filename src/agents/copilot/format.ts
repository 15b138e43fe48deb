import type { Format } from "../../transcripts/format";
import { asFields } from "../shared/fields";
import { CopilotDecoder } from "./decoder";
import { type CopilotState, initialState } from "./state";

export const format: Format<CopilotState> = {
  initialState,
  createDecoder(state, output) {
    const decoder = new CopilotDecoder(state, output);
    return (records) => {
      for (const record of records) {
        const row = asFields(output.parse(record));
        if (row) decoder.decode(row);
      }
    };
  },
};
