import { browserPath } from "../../scripts/lib/browser.mjs";
import { installCodeServer, VERSIONS } from "../../scripts/lib/code-server.mjs";

/** `EDITOR_VERSIONS=newest` or `floor` keeps to one. */
export default function prepare({ provide }) {
  const versions = (process.env.EDITOR_VERSIONS ?? "newest,floor").split(",").map((name) => VERSIONS[name]);
  const canRun = browserPath && process.platform !== "win32";
  const editors = canRun
    ? versions.map((version) => ({ version, prefix: installCodeServer(version) })).filter(({ prefix }) => prefix)
    : [];
  provide("editors", editors);
  if (editors.length > 0) return undefined;

  const lack = browserPath
    ? "micromamba, on Linux or macOS, to install code-server with"
    : "Chromium (on PATH, or in CHROMIUM_PATH)";
  const message = `THE UI TESTS WERE SKIPPED, and the in-host suite too unless there is a desktop. They need ${lack}.`;
  if (process.env.CI) throw new Error(message);
  return () => console.warn(`\n${"!".repeat(100)}\n${message}\n${"!".repeat(100)}\n`);
}
