// The one wrapper for everything that we save and must be able to tell from a damaged copy.
// The ledger is stored in it, so its layout can never change: a tag, the body's length, 8 bytes of SHA-1, the body.
import { createHash } from "node:crypto";

const TAG = Buffer.from([0xff, 0x43, 0x52, 0x00]);
export const WRAPPER_BYTES = 16;

export const sha1 = (content: string | Uint8Array): Buffer => createHash("sha1").update(content).digest();

export const shortHash = (content: string | Uint8Array): string => sha1(content).toString("hex", 0, 8);

export function withChecksum(body: Uint8Array): Buffer {
  const bytes = Buffer.concat([TAG, Buffer.alloc(4), sha1(body).subarray(0, 8), body]);
  bytes.writeUInt32LE(body.length, 4);
  return bytes;
}

/** The body that begins at an offset. Undefined if it is damaged or cut short. */
export function checkedBody(bytes: Buffer, offset = 0): Buffer | undefined {
  const start = offset + WRAPPER_BYTES;
  if (bytes.length < start || !TAG.equals(bytes.subarray(offset, offset + 4))) return undefined;
  const end = start + bytes.readUInt32LE(offset + 4);
  const body = bytes.subarray(start, end);
  return end <= bytes.length && sha1(body).compare(bytes, offset + 8, start, 0, 8) === 0 ? body : undefined;
}

/** Every intact body in a run of them. Damage costs only the one that it touches. */
export function* checkedBodies(bytes: Buffer): Generator<{ offset: number; body: Buffer }> {
  for (let offset = bytes.indexOf(TAG); offset >= 0; ) {
    const body = checkedBody(bytes, offset);
    if (body) yield { offset, body };
    offset = bytes.indexOf(TAG, offset + (body ? WRAPPER_BYTES + body.length : 1));
  }
}
