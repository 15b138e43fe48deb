// Passes over JSON, and checks it as strictly as `JSON.parse` does. The text must end in a newline.
// Each function takes the address at which something begins, and returns the address after it, or FAILED.

/** The memory here stays zero. No JSON goes on with that byte, so a failure passes up with no test at each step. */
export const FAILED: usize = 0;
const MAX_DEPTH = 64;

export const NEWLINE: i8 = 0x0a;
const SPACE: i8 = 0x20;
export const QUOTE: i8 = 0x22;
export const COMMA: i8 = 0x2c;
export const COLON: i8 = 0x3a;
const BACKSLASH: i8 = 0x5c;
export const OPEN_ARRAY: i8 = 0x5b;
export const CLOSE_ARRAY: i8 = 0x5d;
export const OPEN_OBJECT: i8 = 0x7b;
export const CLOSE_OBJECT: i8 = 0x7d;

@inline export function byteAt(at: usize): i32 {
  return load<u8>(at);
}

@inline export function skipSpace(at: usize): usize {
  for (let byte = byteAt(at); byte <= SPACE && (byte === SPACE || byte === 0x09 || byte === 0x0d); ) byte = byteAt(++at);
  return at;
}

/** Passes over one byte that must be there, and the space around it. */
@inline export function skipByte(at: usize, byte: i32): usize {
  at = skipSpace(at);
  return byteAt(at) === byte ? skipSpace(at + 1) : FAILED;
}

@inline function backslashes(bytes: v128): v128 {
  return i8x16.eq(bytes, i8x16.splat(BACKSLASH));
}

/** Flipping one bit puts the quote right after the control characters. */
@inline function quotesAndControls(bytes: v128): v128 {
  return i8x16.le_u(v128.xor(bytes, i8x16.splat(2)), i8x16.splat(SPACE));
}

/** The bytes that make a whole escape after a backslash, but for `b`. The table goes by a byte's low four bits. */
@inline function escapeLetters(bytes: v128): v128 {
  const table = i8x16(1, 0, QUOTE, 0, 0x74, 0, 0x66, 0, 0, 0, 0, 0, BACKSLASH, 0, 0x6e, 0x2f);
  const isInTable = i8x16.eq(bytes, i8x16.swizzle(table, v128.and(bytes, i8x16.splat(15))));
  return v128.or(isInTable, i8x16.eq(bytes, i8x16.splat(0x72)));
}

/** One bit for each of 64 bytes. */
@inline function bitsOf(a: v128, b: v128, c: v128, d: v128): u64 {
  const low = u32(i8x16.bitmask(a) | (i8x16.bitmask(b) << 16));
  return u64(low) | (u64(i8x16.bitmask(c) | (i8x16.bitmask(d) << 16)) << 32);
}

/** Up to the first quote, backslash or control character. */
@inline export function skipPlainText(at: usize): usize {
  let stops = 0;
  for (; stops === 0; at += 16) {
    const bytes = v128.load(at);
    stops = i8x16.bitmask(v128.or(quotesAndControls(bytes), backslashes(bytes)));
  }
  return at - 16 + ctz(stops);
}

@inline function isHex(byte: i32): bool {
  return u32(byte - 0x30) < 10 || u32((byte | 0x20) - 0x61) < 6;
}

/** The rest of a string. Code has an escape every few bytes, so these are found by arithmetic and not by branches. */
function skipEscapedText(at: usize): usize {
  const ODD_BITS: u64 = 0xaaaaaaaaaaaaaaaa;
  let isFirstEscaped: u64 = 0;
  while (true) {
    const a = v128.load(at);
    const b = v128.load(at, 16);
    const c = v128.load(at, 32);
    const d = v128.load(at, 48);
    const slashes = bitsOf(backslashes(a), backslashes(b), backslashes(c), backslashes(d)) & ~isFirstEscaped;
    // As in simdjson: the borrow marks every other backslash in a run, and the byte after a run of odd length.
    const marked = (((slashes << 1) | ODD_BITS) - slashes) ^ ODD_BITS;
    const escaped = (marked ^ slashes) | isFirstEscaped;
    isFirstEscaped = (marked & slashes) >> 63;
    const ends = bitsOf(quotesAndControls(a), quotesAndControls(b), quotesAndControls(c), quotesAndControls(d));
    const letters = bitsOf(escapeLetters(a), escapeLetters(b), escapeLetters(c), escapeLetters(d));
    for (let stops = (ends & ~escaped) | (escaped & ~letters); stops !== 0; stops &= stops - 1) {
      const stop = at + usize(ctz(stops));
      const byte = byteAt(stop);
      if (((escaped >> ctz(stops)) & 1) === 0) return byte === QUOTE ? stop + 1 : FAILED;
      if (byte === 0x62) continue;
      if (byte !== 0x75) return FAILED;
      for (let digit: usize = 1; digit <= 4; digit++) if (!isHex(byteAt(stop + digit))) return FAILED;
    }
    at += 64;
  }
}

/** `at` is the opening quote. */
@inline function skipString(at: usize): usize {
  at = skipPlainText(at + 1);
  return byteAt(at) === QUOTE ? at + 1 : skipEscapedText(at);
}

@inline function skipDigits(from: usize): usize {
  let at = from;
  while (u32(byteAt(at) - 0x30) < 10) at++;
  return at > from ? at : FAILED;
}

@inline function skipNumber(at: usize): usize {
  if (byteAt(at) === 0x2d) at++;
  at = byteAt(at) === 0x30 ? at + 1 : skipDigits(at);
  if (byteAt(at) === 0x2e) at = skipDigits(at + 1);
  if ((byteAt(at) | 0x20) !== 0x65) return at;
  return skipDigits(byteAt(at + 1) === 0x2b || byteAt(at + 1) === 0x2d ? at + 2 : at + 1);
}

/** Anything but a string. */
function skipOther(at: usize, depth: i32): usize {
  const first = byteAt(at);
  if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) {
    const word = load<u32>(at);
    // "null" and "true", then "false", as little-endian numbers.
    if (word === 0x6c6c756e || word === 0x65757274) return at + 4;
    return word === 0x736c6166 && byteAt(at + 4) === 0x65 ? at + 5 : skipNumber(at);
  }
  if (depth > MAX_DEPTH) return FAILED;
  const closing = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  at = skipSpace(at + 1);
  if (byteAt(at) === closing) return at + 1;
  while (at !== FAILED) {
    if (first === OPEN_OBJECT) at = byteAt(at) === QUOTE ? skipByte(skipString(at), COLON) : FAILED;
    at = skipSpace(byteAt(at) === QUOTE ? skipString(at) : skipOther(at, depth + 1));
    if (byteAt(at) === closing) return at + 1;
    at = skipByte(at, COMMA);
  }
  return FAILED;
}

@inline export function skipValue(at: usize): usize {
  return byteAt(at) === QUOTE ? skipString(at) : skipOther(at, 0);
}

/** Up to the newline, whatever comes before it. */
export function skipLine(at: usize): usize {
  let found = 0;
  for (; found === 0; at += 16) found = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(NEWLINE)));
  return at - 16 + ctz(found);
}
