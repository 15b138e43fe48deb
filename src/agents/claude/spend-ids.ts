// The id under which a reply is counted. The API's own are unique. A gateway's can be counters or constants, which
// come again in other sessions, and in the same one after a restart.
import { contextTokens, type Reply } from "./records";

/** More than one reply is remembered, because two processes can interleave their rows. */
const REMEMBERED_REPLIES = 4;
/** Bedrock's and Vertex's can come with no request id. */
const CLOUD_MESSAGE_ID = /^msg_(bdrk|vrtx)_\w{20}/;
const areApiIds = (messageId: string, requestId = "") => /^msg_\w{20}/.test(messageId) && requestId.startsWith("req_");

export interface IdState {
  /** The uuid of the newest prompt that can name a session. */
  prompt?: string | undefined;
  /** Set once two requests have had one message id, as they do behind some relays. */
  repeatsIds?: boolean;
  lastIds?: { messageId: string | undefined; requestId: string | undefined; id: string };
  /** A gateway's replies since the last prompt. `tokens` is null until a row has the final usage. */
  gatewayReplies?: { recordedId: string; id: string; tokens: number | null }[];
}

/** A side question replays its parent's rows under a new request id, so that is left out wherever it can be. */
function recordedIdOf(state: IdState, { id, envelope }: Reply, requestId: string | undefined): string {
  if (id === undefined) return envelope.uuid ?? `${envelope.sessionId} ${envelope.timestamp}`;
  if (CLOUD_MESSAGE_ID.test(id)) return id;
  if (requestId === undefined) return `${id} ${state.prompt ?? envelope.sessionId}`;
  if (id === state.lastIds?.messageId) {
    if (requestId === state.lastIds.requestId) return state.lastIds.id;
    state.repeatsIds = true;
  }
  return !state.repeatsIds && areApiIds(id, requestId) ? id : `${id} ${requestId}`;
}

/** A fork's copy keeps the uuid and time of the reply's first row, even if it begins after the prompt. */
function gatewayIdOf(state: IdState, { id, envelope, lastRequest, stopReason }: Reply, recordedId: string): string {
  const tokens = contextTokens(lastRequest);
  const replies = state.gatewayReplies ?? [];
  const known = replies.find((reply) => reply.recordedId === recordedId && (reply.tokens ?? tokens) === tokens);
  const reply = known ?? { recordedId, id: `${id} ${envelope.uuid} ${envelope.timestamp}`, tokens: null };
  if (stopReason !== undefined) reply.tokens = tokens;
  if (!known) state.gatewayReplies = [reply, ...replies].slice(0, REMEMBERED_REPLIES);
  return reply.id;
}

export function idsOf(state: IdState, reply: Reply, requestId: string | undefined): { id: string; formerId?: string } {
  const { id: messageId } = reply;
  const id = recordedIdOf(state, reply, requestId);
  state.lastIds = { messageId, requestId, id };
  const isUnique = messageId === undefined || CLOUD_MESSAGE_ID.test(messageId) || areApiIds(messageId, requestId);
  return isUnique ? { id } : { id: gatewayIdOf(state, reply, id), formerId: id };
}
