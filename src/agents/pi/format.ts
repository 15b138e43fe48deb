import type { Format } from "../agent";
import { asFields } from "../fields";
import { PiDecoder, type PiState } from "./decoder";

export const format: Format<PiState> = {
  initialState: () => ({ nodes: [], forkedAt: null, usd: 0, systemTokens: 0 }),
  createDecoder(state, output) {
    const decoder = new PiDecoder(state, output);
    return (records) => {
      for (const record of records) decoder.decode(asFields(output.parse(record)) ?? {}, record.line);
    };
  },
};
