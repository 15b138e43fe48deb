// The worker's messages over two streams: a line of JSON each, all compressed together, so that a session that was
// sent before costs little more than what changed in it.
import type { Readable, Writable } from "node:stream";
import zlib from "node:zlib";
import { errorMessage } from "../../model/problem";
import { MINUTE } from "../../model/time";
import type { Port } from "../../worker/protocol";
import { LinkError } from "./causes";

export const MB = 1024 * 1024;
export const WIRE_LIMITS = { messageBytes: 32 * MB, bytesPerMinute: 512 * MB, messagesPerMinute: 60_000 };
const NEWLINE = 10;

/** Counts what has come in the current minute. */
class FloodGuard {
  #minute = { startedAt: performance.now(), bytes: 0, messages: 0 };

  add(bytes: number, messages: number): void {
    const now = performance.now();
    if (now - this.#minute.startedAt > MINUTE) this.#minute = { startedAt: now, bytes: 0, messages: 0 };
    this.#minute.bytes += bytes;
    this.#minute.messages += messages;
    const { bytesPerMinute, messagesPerMinute } = WIRE_LIMITS;
    if (this.#minute.bytes > bytesPerMinute) throw new LinkError("flood", `${bytesPerMinute / MB} MB in a minute`);
    if (this.#minute.messages > messagesPerMinute)
      throw new LinkError("flood", `${messagesPerMinute} messages in a minute`);
  }
}

/** JSON would drop an error's message, and turn an argument that was left out into null. */
function forJson(this: unknown, key: string, value: unknown): unknown {
  if (value instanceof Error) return errorMessage(value);
  const isArguments = key === "a" && Array.isArray(value) && Object(this).t === "q";
  return isArguments ? value.slice(0, value.findLastIndex((each) => each !== undefined) + 1) : value;
}

/** An answer that the other side would cut us off for is sent as an error of that call alone. */
function lineOf(message: unknown): string {
  const line = `${JSON.stringify(message, forJson)}\n`;
  const { t, i } = Object(message);
  if (t !== "s" || Buffer.byteLength(line) <= WIRE_LIMITS.messageBytes) return line;
  return lineOf({ t, i, e: `That is more than the ${WIRE_LIMITS.messageBytes / MB} MB that a host sends at once.` });
}

export interface WireOptions {
  /** Returns a message as it is to be passed on, or throws. */
  check(message: unknown): unknown;
  /** Nothing is read after this. */
  onFault(error: LinkError): void;
}

export function portOver(input: Readable, output: Writable, { check, onFault }: WireOptions): Port {
  const [packer, unpacker] = [
    zlib.createDeflateRaw({ flush: zlib.constants.Z_SYNC_FLUSH }),
    zlib.createInflateRaw({ finishFlush: zlib.constants.Z_SYNC_FLUSH }),
  ];
  const guard = new FloodGuard();
  const listeners: ((message: unknown) => void)[] = [];
  let line = { pieces: [] as Buffer[], bytes: 0 };

  function fail(error: unknown): void {
    unpacker.destroy();
    onFault(error instanceof LinkError ? error : new LinkError("garbage", "It is not our protocol."));
  }

  function addToLine(piece: Buffer): void {
    line.pieces.push(piece);
    line.bytes += piece.length;
    if (line.bytes > WIRE_LIMITS.messageBytes)
      throw new LinkError("flood", `${WIRE_LIMITS.messageBytes / MB} MB in one message`);
  }

  function read(chunk: Buffer): void {
    guard.add(chunk.length, 0);
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; start = end + 1, end = chunk.indexOf(NEWLINE, start)) {
      addToLine(chunk.subarray(start, end));
      guard.add(0, 1);
      const message = check(JSON.parse(Buffer.concat(line.pieces).toString()));
      line = { pieces: [], bytes: 0 };
      for (const listener of listeners) listener(message);
    }
    addToLine(chunk.subarray(start));
  }

  const guarded = (work: (chunk: Buffer) => void) => (chunk: Buffer) => {
    try {
      work(chunk);
    } catch (error) {
      fail(error);
    }
  };
  packer.pipe(output);
  // Compressed bytes count too, since they may unpack to nothing.
  input.on(
    "data",
    guarded(({ length }) => guard.add(length, 0)),
  );
  input.pipe(unpacker).on("error", fail).on("data", guarded(read));

  return {
    postMessage: (message) => void packer.write(lineOf(message)),
    on: (_event, listener) => listeners.push(listener),
  };
}
