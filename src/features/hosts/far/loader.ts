// Runs on another host, from Node's command line. It checks our copy there, asks for a new one if need be, and starts it.
import { createHash } from "node:crypto";
import { on } from "node:events";
import fs from "node:fs";
import { createRequire } from "node:module";
import os from "node:os";
import path from "node:path";
import zlib from "node:zlib";
import { DAY, MINUTE } from "../../../model/time";
import { COPIES_FOLDER, type LoaderOrder } from "../types";

/** Until then a window of an earlier release may still be running from it. */
const UNUSED_COPY_MS = 30 * DAY;
const RECEIVE_MS = 5 * MINUTE;

const { token, owner, hash, files }: LoaderOrder = JSON.parse(process.argv[1] ?? "");
const say = (text: string) => fs.writeSync(1, `\n${token} ${text}\n`);
const isOurs = (content: Buffer) => createHash("sha256").update(content).digest("hex") === hash;

function isIntact(folder: string): boolean {
  const paths = files.map(([name]) => path.join(folder, name));
  const hasSizes = paths.every(
    (file, index) => fs.statSync(file, { throwIfNoEntry: false })?.size === files[index]?.[1],
  );
  return hasSizes && isOurs(Buffer.concat(paths.map((file) => fs.readFileSync(file))));
}

/** Four bytes give the length of the rest. Nothing follows it until we are ready. */
async function receive(): Promise<Buffer> {
  let bytes = Buffer.alloc(0);
  for await (const [chunk] of on(process.stdin, "data", { signal: AbortSignal.timeout(RECEIVE_MS) })) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > 4 && bytes.length - 4 >= bytes.readUInt32BE()) break;
  }
  process.stdin.pause();
  return bytes.subarray(4);
}

/** Another window may be installing the same files, so each is replaced whole. */
async function install(folder: string): Promise<void> {
  say("send");
  const content = zlib.gunzipSync(await receive());
  if (!isOurs(content)) throw new Error("It was damaged on the way.");
  const draft = path.join(folder, `${token}.tmp`);
  let offset = 0;
  try {
    for (const [name, bytes] of files) {
      fs.writeFileSync(draft, content.subarray(offset, offset + bytes), { mode: 0o600 });
      fs.renameSync(draft, path.join(folder, name));
      offset += bytes;
    }
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

function removeUnused(copies: string): void {
  for (const folder of fs.readdirSync(copies).map((name) => path.join(copies, name))) {
    const usedAt = fs.statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
    if (Date.now() - usedAt > UNUSED_COPY_MS) fs.rmSync(folder, { recursive: true, force: true });
  }
}

async function prepare(): Promise<string> {
  const copies = path.join(os.homedir(), COPIES_FOLDER);
  const folder = path.join(copies, `${owner}-${hash.slice(0, 16)}`);
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  fs.chmodSync(folder, 0o700);
  fs.utimesSync(folder, new Date(), new Date());
  removeUnused(copies);
  if (!isIntact(folder)) await install(folder);
  // Otherwise a package.json in the home folder could make Node read our files as ES modules.
  if (!fs.existsSync(path.join(folder, "package.json"))) fs.writeFileSync(path.join(folder, "package.json"), "{}");
  return path.join(folder, "worker.js");
}

prepare().then(
  (worker) => {
    say(`ready ${Date.now()}`);
    createRequire(worker)(worker);
  },
  ({ code, message }) => {
    say(`${code === "ENOSPC" || code === "EDQUOT" ? "fullDisk" : "notCopied"} ${message}`);
    process.exit(1);
  },
);
