// Installs the dependencies if they are missing or differ from the lock file, so that every npm script works alone.
import { execSync } from "node:child_process";
import fs from "node:fs";

const packagesIn = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).packages : {});
const installed = packagesIn("node_modules/.package-lock.json");
const isMissing = ([folder, { version, optional }]) => folder && !optional && installed[folder]?.version !== version;

if (Object.entries(packagesIn("package-lock.json")).some(isMissing)) {
  // npm hands its flags down to scripts, so those of `npm install -g` or `npm pack --dry-run` must be undone.
  const here = "--no-global --location=project --no-dry-run";
  // Standard output belongs to the outer command: `npm pack` prints its file's name there.
  execSync(`npm ci ${here} --ignore-scripts --include=dev --include=optional`, {
    stdio: ["ignore", process.stderr, process.stderr],
  });
}
