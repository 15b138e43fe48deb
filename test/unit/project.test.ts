import fs from "node:fs";
import path from "node:path";
import { expect, it } from "vitest";
import { contributes } from "../../package.json";
import { parseSettings } from "../../src/model/settings";

const INTERFACE = "agents/agent";

/** What each folder of `src/` may import, beside itself. Whatever the extension host loads must stay free of the engine. */
const MAY_IMPORT = {
  model: [],
  system: ["model"],
  sources: ["model", "system"],
  agents: ["model", "system", "sources"],
  index: ["model", "system", "sources", INTERFACE],
  usage: ["model", "system", INTERFACE],
  engine: ["model", "system", "sources", "index", "usage", INTERFACE, "agents/index"],
  worker: ["model", "system", "index", "usage", "engine"],
  cli: ["model", "system/errors", "index", "usage", "engine", INTERFACE, "agents/index"],
  ui: ["model", "worker/rpc", "worker/protocol", "api", "vscode"],
};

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

it("the manifest, the schema and the manual agree on the settings, and no repository can name a folder", () => {
  const properties = Object.entries(contributes.configuration.properties).map(([key, value]) => [
    key.replace("contextRing.", ""),
    value,
  ]);
  expect(Object.fromEntries(properties.map(([key, value]) => [key, value.default]))).toEqual(
    parseSettings({}).settings,
  );
  const manual = fs.readFileSync("docs/settings.md", "utf8");
  for (const [key, { scope }] of properties) {
    expect(manual).toContain(`\`${key}\``);
    expect(scope === "machine").toBe(/dirs$|askServer/i.test(key));
  }
});
