// AssemblyScript, which `npm run build` compiles to WebAssembly for src/transcripts/projection.ts.
//
// It checks lines of JSON as strictly as `JSON.parse` does, and copies only the listed fields into one JSON array.
// A line that is damaged, or in any way unusual, becomes a 0 there, and is left to the plain parser.
// Each function takes the address at which something begins, and returns the address after it, or FAILED.

/** The memory here stays zero. No JSON goes on with that byte, so a failure passes up with no test at each step. */
const FAILED: usize = 0;
/** Reads and copies go in blocks, which can reach this far past an end. */
const MARGIN: usize = 128;
const MAX_DEPTH = 64;
const MAX_KEY_BYTES: usize = 32;

export const CAPACITY: usize = 4 << 20;
const LISTS: usize = MARGIN;
export const INPUT: usize = 1 << 16;
export const OUTPUT: usize = INPUT + CAPACITY + MARGIN;
/** For each line, the offset of its end. An empty line takes two bytes of output, and four here. */
export const LINE_ENDS: usize = OUTPUT + 2 * CAPACITY + MARGIN;
memory.grow(i32((LINE_ENDS + 4 * CAPACITY + MARGIN) >> 16) + 1);

const NEWLINE: i8 = 0x0a;
const SPACE: i8 = 0x20;
const QUOTE: i8 = 0x22;
const COMMA: i8 = 0x2c;
const COLON: i8 = 0x3a;
const BACKSLASH: i8 = 0x5c;
const OPEN_ARRAY: i8 = 0x5b;
const CLOSE_ARRAY: i8 = 0x5d;
const OPEN_OBJECT: i8 = 0x7b;
const CLOSE_OBJECT: i8 = 0x7d;

// A list of fields is a table that gives, for each length of key, the first field of a chain.

/** In place of a list: the whole value is kept. */
export const WHOLE: usize = 1;

/** Its key follows it in memory. */
@unmanaged class Field {
  next: Field | null;
  inner: usize;
}

let listsEnd = LISTS;

function allocate(bytes: usize): usize {
  if (listsEnd + bytes > INPUT) unreachable();
  listsEnd += bytes;
  return listsEnd - bytes;
}

export function createList(): usize {
  return allocate(4 * (MAX_KEY_BYTES + 1));
}

/** The key is at INPUT. `inner` is WHOLE, or the list for the field's own fields. */
export function addField(list: usize, keyBytes: usize, inner: usize): void {
  if (keyBytes > MAX_KEY_BYTES) unreachable();
  const field = allocate(offsetof<Field>() + MAX_KEY_BYTES);
  changetype<Field>(field).next = load<Field | null>(list + 4 * keyBytes);
  changetype<Field>(field).inner = inner;
  memory.copy(field + offsetof<Field>(), INPUT, keyBytes);
  store<usize>(list + 4 * keyBytes, field);
}

@inline function differences(a: usize, b: usize): u64 {
  return i8x16.bitmask(i8x16.ne(v128.load(a), v128.load(b)));
}

/** The `inner` of the field with this key, or 0. */
@inline function lookUp(list: usize, key: usize, keyBytes: usize): usize {
  if (keyBytes > MAX_KEY_BYTES) return 0;
  let field = load<Field | null>(list + 4 * keyBytes);
  while (field) {
    const listed = changetype<usize>(field) + offsetof<Field>();
    if (ctz(differences(key, listed) | (differences(key + 16, listed + 16) << 16)) >= keyBytes) return field.inner;
    field = field.next;
  }
  return 0;
}

// Passing over JSON.

@inline function byteAt(at: usize): i32 {
  return load<u8>(at);
}

@inline function skipSpace(at: usize): usize {
  for (let byte = byteAt(at); byte <= SPACE && (byte === SPACE || byte === 0x09 || byte === 0x0d); ) byte = byteAt(++at);
  return at;
}

/** Passes over one byte that must be there, and the space around it. */
@inline function skipByte(at: usize, byte: i32): usize {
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
@inline function skipPlainText(at: usize): usize {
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
    at = skipSpace(skipValue(at, depth + 1));
    if (byteAt(at) === closing) return at + 1;
    at = skipByte(at, COMMA);
  }
  return FAILED;
}

@inline function skipValue(at: usize, depth: i32): usize {
  return byteAt(at) === QUOTE ? skipString(at) : skipOther(at, depth);
}

// Copying what is listed. Each value is written with a comma after it, and the last gives way to the closing bracket.

let written: usize = 0;

@inline function put(byte: i32): void {
  store<u8>(written++, byte);
}

@inline function close(bracket: i32): void {
  if (byteAt(written - 1) === COMMA) written--;
  put(bracket);
}

/** Returns `end`. */
@inline function copy(start: usize, end: usize): usize {
  const to = written;
  if (end === FAILED) return FAILED;
  for (let done: usize = 0; done < end - start; done += 16) v128.store(to + done, v128.load(start + done));
  written = to + end - start;
  return end;
}

@inline function projectMember(key: usize, list: usize, depth: i32): usize {
  const keyEnd = skipPlainText(key + 1);
  // A key with an escape in it could be another spelling of a listed one.
  if (byteAt(key) !== QUOTE || byteAt(keyEnd) !== QUOTE) return FAILED;
  const inner = lookUp(list, key + 1, keyEnd - key - 1);
  const value = skipByte(keyEnd + 1, COLON);
  const end = inner > WHOLE ? projectValue(copy(key, value), inner, depth) : skipValue(value, depth);
  if (inner === WHOLE) copy(key, end);
  if (inner !== 0) put(COMMA);
  return end;
}

/** The list applies to an object, or to each object in an array. */
function projectValue(at: usize, list: usize, depth: i32): usize {
  const first = byteAt(at);
  // Text where fields were expected is of any length, and nearly always wanted with the rest of its record.
  if (first === QUOTE || depth > MAX_DEPTH) return FAILED;
  if (first !== OPEN_OBJECT && first !== OPEN_ARRAY) return copy(at, skipOther(at, depth));
  const closing = first === OPEN_OBJECT ? CLOSE_OBJECT : CLOSE_ARRAY;
  put(first);
  at = skipSpace(at + 1);
  if (byteAt(at) !== closing) {
    while (true) {
      at = skipSpace(first === OPEN_OBJECT ? projectMember(at, list, depth + 1) : projectValue(at, list, depth + 1));
      if (first === OPEN_ARRAY) put(COMMA);
      if (byteAt(at) === closing) break;
      at = skipByte(at, COMMA);
      if (at === FAILED) return FAILED;
    }
  }
  close(closing);
  return at + 1;
}

function endOfLine(at: usize): usize {
  let found = 0;
  for (; found === 0; at += 16) found = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(NEWLINE)));
  return at - 16 + ctz(found);
}

/** Projects the lines at INPUT, the last of which has no newline after it. Returns the end of the array at OUTPUT. */
export function project(list: usize, bytes: usize): usize {
  store<u8>(INPUT + bytes, NEWLINE);
  written = OUTPUT;
  put(OPEN_ARRAY);
  for (let start = INPUT, slot = LINE_ENDS; start <= INPUT + bytes; slot += 4) {
    const before = written;
    const first = skipSpace(start);
    let end = byteAt(first) === OPEN_OBJECT ? skipSpace(projectValue(first, list, 0)) : FAILED;
    if (byteAt(end) !== NEWLINE) {
      end = endOfLine(start);
      written = before;
      put(0x30);
    }
    put(COMMA);
    store<u32>(slot, end - INPUT);
    start = end + 1;
  }
  close(CLOSE_ARRAY);
  return written;
}
