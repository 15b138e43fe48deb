// Finds Chromium, or installs it into the project's cache. Neither way of installing needs root or changes the system.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { chromium } from "playwright-core";
import { write } from "../../test/builders/files.mjs";
import { CACHE } from "./code-server.mjs";
import { findProgram } from "./programs.mjs";

const FOLDER = path.join(CACHE, "chromium");

const QUIET = "gpu quic background-networking component-update sync lcd-text"
  .split(" ")
  .map((feature) => `--disable-${feature}`);

/** Not its derivatives: Ubuntu's package only installs a snap. */
const isDebian = () =>
  fs.existsSync("/etc/os-release") && /^ID=debian$/m.test(fs.readFileSync("/etc/os-release", "utf8"));

/** Unpacks Chromium, a font, and the libraries that this machine lacks, which Playwright's download does not bring. */
function installFromDebian() {
  const apt = path.join(FOLDER, "apt");
  const archives = path.join(apt, "archives");
  for (const name of ["lists", "archives"]) fs.mkdirSync(path.join(apt, name, "partial"), { recursive: true });
  // A configuration of its own also keeps the system's hooks from running.
  const config = write(
    path.join(apt, "apt.conf"),
    `Dir::State::Lists "${apt}/lists"; Dir::Cache "${apt}"; Debug::NoLocking "true";\n#clear APT::Update;\n`,
  );
  const aptGet = (...args) => execFileSync("apt-get", ["-qq", "-c", config, ...args], { stdio: "inherit" });
  aptGet("update");
  const packages = ["chromium", "chromium-common", "fonts-dejavu-core"];
  aptGet("install", "--download-only", "--reinstall", "--no-install-recommends", ...packages);
  for (const name of fs.readdirSync(archives).filter((name) => name.endsWith(".deb"))) {
    execFileSync("dpkg-deb", ["--extract", path.join(archives, name), FOLDER]);
  }
  fs.rmSync(apt, { recursive: true });

  const libraries = fs
    .readdirSync(FOLDER, { recursive: true })
    .filter((file) => /\.so(\.|$)/.test(file))
    .map((file) => path.join(FOLDER, path.dirname(file)));
  const fonts = `<fontconfig>
    <dir>${FOLDER}/usr/share/fonts</dir><cachedir>${FOLDER}/font-cache</cachedir>
    <alias><family>monospace</family><prefer><family>DejaVu Sans Mono</family></prefer></alias>
  </fontconfig>`;
  return {
    executablePath: path.join(FOLDER, "usr/lib/chromium/chromium"),
    env: {
      LD_LIBRARY_PATH: [...new Set(libraries)].join(":"),
      FONTCONFIG_FILE: write(path.join(FOLDER, "fonts.conf"), fonts),
    },
  };
}

/** Playwright reads its folder from the environment as it loads, so both steps need a process of their own. */
function installFromPlaywright() {
  const env = { ...process.env, PLAYWRIGHT_BROWSERS_PATH: FOLDER };
  const node = (args, options) => execFileSync(process.execPath, args, { env, encoding: "utf8", ...options });
  node(["node_modules/playwright-core/cli.js", "install", "--no-shell", "chromium"], { stdio: "inherit" });
  return { executablePath: node(["--print", "require('playwright-core').chromium.executablePath()"]).trim() };
}

/** Returns the program and the environment that it needs. Throws if there is none and none can be installed. */
export function installBrowser() {
  const executablePath = process.env.CHROMIUM_PATH || findProgram("chromium", "chromium-browser", "google-chrome");
  if (executablePath) return { executablePath };
  const installed = path.join(FOLDER, "installed.json");
  const previous = fs.existsSync(installed) && JSON.parse(fs.readFileSync(installed, "utf8"));
  if (previous && fs.existsSync(previous.executablePath)) return previous;

  console.log(`Installing Chromium into ${FOLDER}`);
  fs.rmSync(FOLDER, { recursive: true, force: true });
  const browser = isDebian() ? installFromDebian() : installFromPlaywright();
  write(installed, browser);
  return browser;
}

export function launchBrowser() {
  const { executablePath, env } = installBrowser();
  // Chromium keeps crash reports and certificates in the home folder, whatever its profile.
  const home = path.join(CACHE, "browser-home");
  const folders = { HOME: home, XDG_CONFIG_HOME: home, XDG_CACHE_HOME: home, XDG_DATA_HOME: home };
  fs.mkdirSync(home, { recursive: true });
  return chromium.launch({
    executablePath,
    env: { ...process.env, ...folders, ...env },
    args: [...QUIET, "--no-first-run"],
  });
}
