import type { Format } from "../../transcripts/format";
import { asFields } from "../shared/fields";
import { PiDecoder } from "./decoder";
import { initialState, type PiState } from "./state";

export const format: Format<PiState> = {
  initialState,
  createDecoder(state, output) {
    const decoder = new PiDecoder(state, output);
    return (records) => {
      for (const record of records) {
        const row = asFields(output.parse(record));
        if (row) decoder.decode(row, record.line);
      }
    };
  },
};
