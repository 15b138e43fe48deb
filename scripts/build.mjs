// Bundles each entry point into dist/, beside the licences of the packages that went into them.
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";

const common = {
  bundle: true,
  minify: true,
  sourcemap: "linked",
  metafile: true,
  outdir: "dist",
  logLevel: "warning",
  legalComments: "none",
};
const SQLITE = "@sqlite.org/sqlite-wasm";
// jsonc-parser's main build hides its imports from bundlers.
const base = { ...common, platform: "node", target: "node20", mainFields: ["module", "main"] };
const node = {
  ...base,
  format: "cjs",
  // SQLite's engine is a file of its own, so that it is not even parsed where there is no database.
  alias: { [SQLITE]: "./sqlite.mjs" },
  // So is the price table. ws tries two native modules, and does without them.
  external: ["./sqlite.mjs", "./price-table.js", "bufferutil", "utf-8-validate"],
};

/** Otherwise each file that imports `vscode` copies its whole namespace, which slows activation. */
const sharedVscode = {
  name: "shared-vscode",
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/ }, ({ namespace }) =>
      namespace === "shared" ? { external: true } : { path: "vscode", namespace: "shared" },
    );
    bundler.onLoad({ filter: /./, namespace: "shared" }, () => ({ contents: 'export * from "vscode";' }));
  },
};

fs.rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({ ...node, entryPoints: { cli: "src/cli/main.ts" }, banner: { js: "#!/usr/bin/env node" } }),
  build({ ...node, entryPoints: { worker: "src/worker/main.ts", reader: "src/engine/reader-main.ts" } }),
  build({ ...node, entryPoints: { uninstall: "src/uninstall.ts", "price-table": "src/usage/price-table.ts" } }),
  build({ ...node, entryPoints: { extension: "src/extension.ts" }, plugins: [sharedVscode] }),
  build({
    ...common,
    entryPoints: { page: "src/ui/page/webview/main.tsx" },
    target: "chrome120",
    // The list library is written for React.
    alias: { react: "preact/compat", "react-dom": "preact/compat" },
  }),
  build({ ...common, entryPoints: { usage: "src/ui/usage/webview/main.ts" }, target: "chrome120" }),
  build({ ...base, entryPoints: { sqlite: SQLITE }, format: "esm", outExtension: { ".js": ".mjs" } }),
]);
fs.copyFileSync(new URL(import.meta.resolve(`${SQLITE}/sqlite3.wasm`)), "dist/sqlite3.wasm");
fs.chmodSync("dist/cli.js", 0o755);

const inputs = results.flatMap(({ metafile }) =>
  Object.values(metafile.outputs).flatMap((output) => Object.keys(output.inputs)),
);
const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
const notices = [...packages].sort().map((folder) => {
  const { name, version, license } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  const file = fs.readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
  return `${name} ${version} (${license})\n\n${file ? fs.readFileSync(path.join(folder, file), "utf8").trim() : ""}\n`;
});
fs.writeFileSync("dist/third-party-licenses.txt", notices.join(`\n${"-".repeat(80)}\n\n`));
