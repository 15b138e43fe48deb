import type { Format } from "../../transcripts/format";
import type { DatabaseRecord } from "../../transcripts/sqlite/record";
import * as v1 from "./v1/decoder";
import type * as v1Rows from "./v1/rows";
import * as v2 from "./v2/decoder";
import type * as v2Rows from "./v2/rows";

/** A transcript is of one version, so only one of these is ever set. */
interface State {
  v1?: v1.State;
  v2?: v2.State;
}

export const format: Format<State> = {
  initialState: () => ({}),
  createDecoder: (state, output) => (records) => {
    for (const record of records as DatabaseRecord[]) {
      const value = record.value as v1Rows.Row | v2Rows.Row;
      output.moveTo(record);
      if (value.isV2) {
        state.v2 ??= v2.initialState();
        new v2.Decoder(state.v2, output).decode(value);
      } else {
        state.v1 ??= v1.initialState();
        new v1.Decoder(state.v1, output).decode(value);
      }
    }
  },
};
