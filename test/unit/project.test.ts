import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";
import { expect, it } from "vitest";
import { contributes } from "../../package.json";
import { parseSettings } from "../../src/model/settings";

const INTERFACE = "agents/agent";
const CORE = ["model", "system", "transcripts", "index", "engine", INTERFACE];

/** What each folder of `src/` may import, beside itself. So no two folders import each other. */
const MAY_IMPORT = {
  model: [],
  system: ["model"],
  transcripts: ["model", "system"],
  agents: ["model", "system", "transcripts"],
  index: ["model", "system", "transcripts", INTERFACE],
  engine: [...CORE, "agents/index"],
  worker: CORE,
  cli: [...CORE, "agents/index"],
  ui: ["model", "system/coalescer", "system/settings-copy", "worker/rpc", "worker/protocol", "api", "vscode"],
};
/** The other features that each builds on. */
const FEATURES = {
  alerts: ["attention"],
  changes: ["attention", "breakdown", "search"],
  page: ["attention", "breakdown", "changes", "search"],
  hosts: ["attention", "breakdown", "changes", "page", "search", "usage"],
  status: ["usage"],
  top: ["attention", "page", "usage"],
};
for (const feature of fs.readdirSync("src/features")) {
  const others = (FEATURES[feature] ?? []).map((other) => `features/${other}`);
  MAY_IMPORT[`features/${feature}`] = [...CORE, "cli", "ui", "vscode", ...others];
}
// It runs a worker on each host.
MAY_IMPORT["features/hosts"].push("worker", "agents/index");
MAY_IMPORT["features/top"].push("worker/terminal-finder");

function importsOf(file) {
  const specifiers = [...fs.readFileSync(path.join("src", file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(
    ([, name]) => name,
  );
  const own = specifiers
    .filter((name) => name.startsWith(".") && !name.endsWith(".json"))
    .map((name) => path.posix.join(path.posix.dirname(file), name));
  return [
    ...own.map((name) => (name === "agents" ? "agents/index" : name)),
    ...specifiers.filter((name) => name === "vscode"),
  ];
}

it.each(Object.entries(MAY_IMPORT))("%s/ imports only %j", (folder, allowed) => {
  const files = fs.readdirSync(path.join("src", folder), { recursive: true }).filter((name) => /\.tsx?$/.test(name));
  const imports = files.flatMap((name) => importsOf(`${folder}/${name.replaceAll("\\", "/")}`));
  expect(imports.filter((name) => ![folder, ...allowed].some((prefix) => `${name}/`.startsWith(`${prefix}/`)))).toEqual(
    [],
  );
});

it("the extension host loads nothing that reads a transcript", async () => {
  const options = { bundle: true, write: false, metafile: true, platform: "node", external: ["vscode"] };
  const { inputs } = (await build({ ...options, entryPoints: ["src/extension.ts"] })).metafile;
  expect(Object.keys(inputs).filter((file) => /^src\/(transcripts|agents|index|engine)\//.test(file))).toEqual([]);
});

it("the manifest, the schema and the manual agree on the settings, and no repository can name a folder", () => {
  const properties = Object.entries(contributes.configuration.properties).map(([key, value]) => [
    key.replace("contextRing.", ""),
    value,
  ]);
  expect(Object.fromEntries(properties.map(([key, value]) => [key, value.default]))).toEqual(
    parseSettings({}).settings,
  );
  const manual = fs.readFileSync("docs/guide/settings.md", "utf8");
  for (const [key, { scope }] of properties) {
    expect(manual).toContain(`\`${key}\``);
    expect(scope === "machine").toBe(/dirs$|askServer|^alerts\.|^hosts$/i.test(key));
  }
});
