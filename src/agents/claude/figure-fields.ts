// What the decoder reads of replies, tool results and attachments when it needs no text. Other rows are few.
import type { FigureFields } from "../../transcripts/format";
import type { FieldList } from "../../transcripts/projection";
import { asFields, asList } from "../shared/fields";
import { IGNORED_ROW_TYPES } from "./record-types";

const written: FieldList = (field) => ({ ephemeral_5m_input_tokens: field(), ephemeral_1h_input_tokens: field() });
const serverTools: FieldList = (field) => ({ web_search_requests: field() });
const iteration: FieldList = (field) => ({
  type: field(),
  input_tokens: field(),
  cache_creation_input_tokens: field(),
  cache_read_input_tokens: field(),
  output_tokens: field(),
  cache_creation: field(written),
  model: field(),
});
const usage: FieldList = (field) => ({
  input_tokens: field(),
  cache_creation_input_tokens: field(),
  cache_read_input_tokens: field(),
  output_tokens: field(),
  cache_creation: field(written),
  model: field(),
  iterations: field(iteration),
  speed: field(),
  inference_geo: field(),
  server_tool_use: field(serverTools),
});
const block: FieldList = (field) => ({ type: field() });
const message: FieldList = (field) => ({
  id: field(),
  model: field(),
  stop_reason: field(),
  content: field(block),
  usage: field(usage),
});
const attachment: FieldList = (field) => ({ type: field(), identity: field() });

export const figures: FigureFields = {
  fields: (field) => ({
    type: field(),
    isSidechain: field(),
    uuid: field(),
    timestamp: field(),
    sessionId: field(),
    cwd: field(),
    gitBranch: field(),
    version: field(),
    entrypoint: field(),
    teamName: field(),
    agentName: field(),
    requestId: field(),
    requestedModel: field(),
    requestSessionId: field(),
    promptCacheRequested: field(),
    forkedFrom: field(),
    attachment: field(attachment),
    message: field(message),
  }),
  areEnoughFor(row) {
    const { type } = row;
    if (type === "user") return asList(asFields(row["message"])?.["content"])[0]?.["type"] === "tool_result";
    return type === "assistant" || row["attachment"] !== undefined || IGNORED_ROW_TYPES.has(type);
  },
};
