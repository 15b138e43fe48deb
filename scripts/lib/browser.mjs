import { chromium } from "playwright-core";
import { findProgram } from "./programs.mjs";

export const browserPath = process.env.CHROMIUM_PATH ?? findProgram("chromium", "chromium-browser", "google-chrome");

const QUIET = "gpu quic background-networking component-update sync lcd-text"
  .split(" ")
  .map((feature) => `--disable-${feature}`);

export function launchBrowser() {
  if (!browserPath) throw new Error("Chromium was not found. Install it, or set CHROMIUM_PATH.");
  return chromium.launch({ executablePath: browserPath, args: [...QUIET, "--no-first-run"] });
}
