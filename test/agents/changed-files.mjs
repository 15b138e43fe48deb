// What a session's page shows of its edits. No command prints the Files view, so its reducer is bundled and run here.
import { createRequire } from "node:module";
import path from "node:path";
import { buildSync } from "esbuild";

const ENTRY = `
  export { agents } from "./src/agents";
  export { FilesReducer } from "./src/features/page/files";
  export { Transcripts } from "./src/transcripts/transcripts";`;

/** The files that the Files view counts as changed. `scratch` takes the bundle. */
export async function changedFiles({ agent, home, transcript, cwd }, scratch) {
  const outfile = path.join(scratch, "files-view.cjs");
  const stdin = { contents: ENTRY, resolveDir: process.cwd() };
  // SQLite's engine finds its .wasm file beside itself, so the built one is used.
  const sqlite = path.resolve("dist/sqlite.js");
  buildSync({
    stdin,
    outfile,
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    logLevel: "error",
    alias: { "@sqlite.org/sqlite-wasm": sqlite },
    external: [sqlite],
    supported: { "dynamic-import": false },
  });
  const { agents, FilesReducer, Transcripts } = createRequire(import.meta.url)(outfile);
  const reducer = new FilesReducer();
  const options = { needs: "text", signal: new AbortController().signal, onProgress: () => {} };
  const transcripts = new Transcripts(
    agents.find(({ id }) => id === agent),
    home,
  );
  await transcripts.follow(transcript, options, () => (event, position) => reducer.add(event, position));
  return reducer.files(cwd).flatMap(({ shortPath, changes }) => (changes > 0 ? shortPath : []));
}
