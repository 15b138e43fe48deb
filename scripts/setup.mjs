// Installs the dependencies if they are missing or differ from the lock file, so that every npm script works alone.
import { execSync } from "node:child_process";
import fs from "node:fs";

const packagesIn = (file) => (fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")).packages : {});
const installed = packagesIn("node_modules/.package-lock.json");
const isMissing = ([folder, { version, optional }]) => folder && !optional && installed[folder]?.version !== version;

if (Object.entries(packagesIn("package-lock.json")).some(isMissing)) {
  execSync("npm ci --ignore-scripts --include=dev", { stdio: "inherit" });
}
