// npm runs this before it packs or installs the package from source, often with no dependencies installed.
import fs from "node:fs";
import { ENTRY_POINTS, loadedOnlyBy } from "./lib/dist.mjs";

await import("./setup.mjs");
await import("./build.mjs");

const editorFiles = loadedOnlyBy(ENTRY_POINTS.extension, ENTRY_POINTS.cli);
fs.writeFileSync("dist/.npmignore", editorFiles.map((file) => `${file.replace(/^dist/, "")}\n`).join(""));
