// What a host's shell is sent: a script that finds Node and starts `far/loader.ts`, and then the engine if it asks.
import { createHash } from "node:crypto";
import fs from "node:fs/promises";
import path from "node:path";
import { promisify } from "node:util";
import zlib from "node:zlib";
import { quoted } from "./commands";
import { ENGINE_FILES, type LoaderOrder } from "./types";

/** A login that is not interactive often lacks the PATH that has Node. */
const USUAL_NODES = [
  '"$(command -v node)"',
  '"$HOME"/.*-server*/cli/servers/*/server/node',
  '"$HOME"/.*-server*/bin/*/node',
  '"$HOME"/.nvm/versions/node/*/bin/node',
  "/opt/homebrew/bin/node",
  "/usr/local/bin/node",
];

export interface EngineCopy extends Pick<LoaderOrder, "hash" | "files"> {
  loader: string;
  /** Its length in four bytes, and then the files, compressed. */
  pack(): Promise<Buffer>;
}

const readFiles = (folder: string) => Promise.all(ENGINE_FILES.map((name) => fs.readFile(path.join(folder, name))));

/** `folder` holds the bundles. Few connections need their content, so that is not kept. */
export async function describeEngine(folder: string): Promise<EngineCopy> {
  const [contents, loader] = await Promise.all([
    readFiles(folder),
    fs.readFile(path.join(folder, "host-loader.js"), "utf8"),
  ]);
  return {
    loader,
    hash: contents.reduce((hash, content) => hash.update(content), createHash("sha256")).digest("hex"),
    files: ENGINE_FILES.map((name, index) => [name, contents[index]?.length ?? 0]),
    pack: packerOf(folder),
  };
}

const packerOf = (folder: string) => async () => {
  const packed = await promisify(zlib.gzip)(Buffer.concat(await readFiles(folder)));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(packed.length);
  return Buffer.concat([length, packed]);
};

/** It is one command, so that the shell has read all of it before the loader reads from the same input. */
export function startScript(loader: string, order: LoaderOrder, node: string | undefined): string {
  const named = node?.startsWith("~/") ? `"$HOME"/${quoted(node.slice(2))}` : node && quoted(node);
  return `{
found=
for node in ${named ?? USUAL_NODES.join(" ")}; do
  command -v "$node" >/dev/null || continue
  version=$("$node" -v </dev/null)
  case $version in
    v[2-9][0-9].* | v[1-9][0-9][0-9].*) exec "$node" -e ${quoted(loader)} ${quoted(JSON.stringify(order))} ;;
  esac
  found="$node $version"
done
if [ -n "$found" ]; then cause="oldNode $found"; else cause=${quoted(`noNode ${node ? `${node} is not there` : ""}`)}; fi
printf '\\n%s %s\\n' ${order.token} "$cause"
exit 1
}
`;
}
