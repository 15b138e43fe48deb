// Writes context-ring.vsix from the last build, by way of a folder in which the Markdown is adapted to the editor.
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { createVSIX, listFiles, PackageManager } from "@vscode/vsce";
import { VSIX } from "./lib/code-server.mjs";
import { ENTRY_POINTS, loadedOnlyBy } from "./lib/dist.mjs";
import { forPackage, manualFrontPage } from "./lib/markdown.mjs";

/** The extension's page shows these. It follows only web links, and shows only images from the web. */
const ON_EXTENSION_PAGE = ["README.md", "CHANGELOG.md"];

const cliFiles = loadedOnlyBy(ENTRY_POINTS.cli, ENTRY_POINTS.extension);
const files = (await listFiles({ packageManager: PackageManager.None })).filter((file) => !cliFiles.includes(file));
const staging = fs.mkdtempSync(path.join(os.tmpdir(), "context-ring-"));
const read = (file) => fs.readFileSync(file, "utf8");
const stage = (file, text) => fs.writeFileSync(path.join(staging, file), text);

try {
  for (const file of files) {
    fs.cpSync(file, path.join(staging, file));
    if (file.endsWith(".md")) stage(file, forPackage(read(file), file, ON_EXTENSION_PAGE.includes(file) ? [] : files));
  }
  stage("manual.md", manualFrontPage(read("README.md")));
  // Without an ignore file, vsce warns that the package may hold too much.
  stage(".vscodeignore", "");
  await createVSIX({ cwd: staging, packagePath: VSIX, dependencies: false, allowMissingRepository: true });
} finally {
  fs.rmSync(staging, { recursive: true });
}
