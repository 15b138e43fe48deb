import { linux } from "./linux";
import { macos } from "./macos";
import type { System } from "./system";
import { windows } from "./windows";

export function thisSystem(): System {
  if (process.platform === "linux") return linux();
  return process.platform === "win32" ? windows() : macos();
}
