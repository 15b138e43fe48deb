import { launchBrowser } from "../../scripts/lib/browser.mjs";
import { installCodeServer, VERSIONS } from "../../scripts/lib/code-server.mjs";

function installEditors(names) {
  const versions = names.map((name) => VERSIONS[name]);
  const editors =
    process.platform === "win32" ? [] : versions.map((version) => ({ version, prefix: installCodeServer(version) }));
  return editors.filter(({ prefix }) => prefix);
}

/** Says what the UI tests lack, if anything. */
async function lackOf(editors) {
  if (editors.length === 0) return "micromamba, on Linux or macOS, to install code-server with.";
  try {
    await (await launchBrowser()).close();
  } catch (error) {
    return `Chromium (on PATH, or in CHROMIUM_PATH), which could not be installed or started:\n${error.message}`;
  }
}

export default async function prepare({ config, provide }) {
  const editors = installEditors(config.provide.editorVersions);
  const lack = await lackOf(editors);
  provide("editors", lack ? [] : editors);
  if (!lack) return undefined;

  const message = `THE UI TESTS WERE SKIPPED, and the in-host suite too unless there is a desktop. They need ${lack}`;
  if (process.env.CI) throw new Error(message);
  return () => console.warn(`\n${"!".repeat(100)}\n${message}\n${"!".repeat(100)}\n`);
}
