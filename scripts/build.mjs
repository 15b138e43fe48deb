// Bundles each entry point into dist/, beside the licences of the packages that went into them.
import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { compileAssembly } from "./lib/compile-assembly.mjs";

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
/** Large, and seldom needed. Each is a file of its own, which a process that does not use it never parses. */
const ON_DEMAND = {
  "price-table": "./src/features/usage/price-table.ts",
  "text-width": "./src/cli/text-width.ts",
  tab: "./src/cli/tab.ts",
  sqlite: SQLITE,
  ...Object.fromEntries(["chokidar", "ws", "yaml"].map((name) => [name, name])),
};
const fileOf = (name) => `./${name}.js`;

const standalone = {
  ...common,
  platform: "node",
  target: "node20",
  format: "cjs",
  // jsonc-parser's main build hides its imports from bundlers.
  mainFields: ["module", "main"],
  // ws tries these native modules, and does without them.
  external: ["bufferutil", "utf-8-validate"],
  // `require` is quicker than starting Node's loader of ES modules.
  supported: { "dynamic-import": false },
};
const node = {
  ...standalone,
  external: Object.keys(ON_DEMAND).map(fileOf),
  alias: Object.fromEntries(
    Object.entries(ON_DEMAND).flatMap(([name, source]) => (source.startsWith(".") ? [] : [[source, fileOf(name)]])),
  ),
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

await compileAssembly();
fs.rmSync("dist", { recursive: true, force: true });
const results = await Promise.all([
  build({ ...node, entryPoints: { cli: "src/start/cli.ts" }, banner: { js: "#!/usr/bin/env node" } }),
  build({ ...node, entryPoints: { worker: "src/start/worker.ts", reader: "src/start/reader.ts" } }),
  // It is sent as text, on a command line.
  build({ ...node, entryPoints: { "host-loader": "src/features/hosts/far/loader.ts" }, sourcemap: false }),
  build({ ...node, entryPoints: { uninstall: "src/uninstall.ts" } }),
  build({ ...node, entryPoints: { extension: "src/extension.ts" }, plugins: [sharedVscode] }),
  build({
    ...common,
    entryPoints: { page: "src/features/page/webview/main.tsx", usage: "src/features/usage/webview/main.tsx" },
    tsconfig: "src/tsconfig.webview.json",
    target: "chrome120",
    // The list library is written for React.
    alias: { react: "preact/compat", "react-dom": "preact/compat" },
  }),
  build({
    ...standalone,
    entryPoints: ON_DEMAND,
    // SQLite's engine finds its .wasm file beside itself.
    define: { "import.meta.url": "ownUrl" },
    banner: { js: '"use strict"; const ownUrl = require("node:url").pathToFileURL(__filename).href;' },
  }),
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
