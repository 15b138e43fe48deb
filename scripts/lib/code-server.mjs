// code-server is VS Code's own workbench and extension host, served to a browser.
import { execFileSync, spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { write } from "../../test/builders/files.mjs";
import { findProgram } from "./programs.mjs";

export const VERSIONS = { newest: "4.114.0", floor: "4.99.4" };
export const VSIX = path.resolve("context-ring.vsix");
export const CACHE = path.resolve("node_modules/.cache/context-ring");

export const QUIET_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
  "workbench.reduceMotion": "on",
  "workbench.colorTheme": "Default Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.enableExperiments": false,
  "workbench.welcomePage.walkthroughs.openOnInstall": false,
  "chat.disableAIFeatures": true,
  "telemetry.telemetryLevel": "off",
  "update.mode": "none",
  "extensions.autoUpdate": false,
  "extensions.autoCheckUpdates": false,
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "terminal.integrated.gpuAcceleration": "off",
};

/** Installs it from conda-forge into the cache on first use. Undefined if there is no micromamba to do that with. */
export function installCodeServer(version = VERSIONS.newest) {
  const prefix = path.join(CACHE, `code-server-${version}`);
  const installed = path.join(prefix, ".installed");
  if (fs.existsSync(installed)) return prefix;
  const micromamba = findProgram("micromamba");
  if (!micromamba) return undefined;
  console.log(`Installing code-server ${version} from conda-forge`);
  fs.mkdirSync(CACHE, { recursive: true });
  fs.rmSync(prefix, { recursive: true, force: true });
  const env = { ...process.env, HOME: CACHE, MAMBA_ROOT_PREFIX: path.join(CACHE, "mamba") };
  const args = [
    "create",
    "--yes",
    "--quiet",
    "--prefix",
    prefix,
    "--override-channels",
    "-c",
    "conda-forge",
    `code-server=${version}`,
  ];
  execFileSync(micromamba, args, { env, stdio: "inherit" });
  write(installed, "");
  return prefix;
}

/** Starts it on loopback with the packaged extension installed. The extension host inherits `env`. */
export async function startCodeServer({ prefix, runDir, env, settings = {}, trustWorkspaces = true }) {
  // Without a password, any local user could open a terminal through it.
  const password = randomBytes(12).toString("hex");
  write(path.join(runDir, "data", "User", "settings.json"), { ...QUIET_SETTINGS, ...settings });
  // This is a remote window, which takes settings of machine scope only from here.
  const { properties } = JSON.parse(fs.readFileSync("package.json", "utf8")).contributes.configuration;
  const ofMachine = Object.entries(settings).filter(([key]) => properties[key]?.scope === "machine");
  write(path.join(runDir, "data", "Machine", "settings.json"), Object.fromEntries(ofMachine));
  const config = write(path.join(runDir, "config.yaml"), "auth: password\n");
  const node = path.join(prefix, "bin", "node");
  const base = [path.join(prefix, "share/code-server/out/node/entry.js"), "--config", config];
  base.push("--user-data-dir", path.join(runDir, "data"), "--extensions-dir", path.join(runDir, "extensions"));
  const options = { env: { ...env, EXTENSIONS_GALLERY: "{}", PASSWORD: password } };
  const install = (vsix) => execFileSync(node, [...base, "--install-extension", vsix], options);
  install(VSIX);

  const switches = [
    "telemetry",
    "update-check",
    "getting-started-override",
    "proxy",
    ...(trustWorkspaces ? ["workspace-trust"] : []),
  ];
  const args = [
    ...base,
    "--bind-addr",
    "127.0.0.1:0",
    "--ignore-last-opened",
    ...switches.map((name) => `--disable-${name}`),
  ];
  const server = spawn(node, args, { ...options, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const ended = once(server, "exit");
  let output = "";
  const origin = await new Promise((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (data) => {
        output = (output + data).slice(-10_000);
        const [, address] = /listening on (http:\/\/127\.0\.0\.1:\d+)/.exec(output) ?? [];
        if (address) resolve(address);
      });
    }
    ended.then(() => reject(new Error(`code-server ended:\n${output}`)));
  });
  return {
    origin,
    password,
    install,
    urlOf: (folder, extra) => `${origin}/?${new URLSearchParams({ folder, ...extra })}`,
    async stop() {
      if (server.exitCode === null) process.kill(-server.pid, "SIGTERM");
      await ended;
    },
  };
}

/** An environment in which nothing can find the real home. */
export const scratchEnvironment = (home) => ({
  HOME: home,
  PATH: `${path.join(home, "bin")}:/usr/bin:/bin`,
  SHELL: "/bin/bash",
  CONTEXT_RING_STATE_DIR: path.join(home, "state"),
});
