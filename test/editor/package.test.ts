import fs from "node:fs";
import { listFiles, PackageManager } from "@vscode/vsce";
import { expect, it } from "vitest";
import { VSIX } from "../../scripts/lib/code-server.mjs";

it("the .vsix is under 500 KB, and holds only what runs", async () => {
  expect(fs.statSync(VSIX).size).toBeLessThan(500_000);
  const files = await listFiles({ packageManager: PackageManager.None });
  const runs =
    /^(dist\/(extension|worker|reader|timeline)\.|dist\/third-party|media\/|package\.json|README|CHANGELOG|LICENSE)/;
  expect(files.filter((file) => !runs.test(file))).toEqual([]);
});
