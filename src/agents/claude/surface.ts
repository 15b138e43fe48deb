import type { Surface } from "../../model/session";

export function surfaceOf(entrypoint: string | undefined): Surface | undefined {
  if (entrypoint === "cli") return "terminal";
  if (entrypoint === "sdk-cli") return "job";
  return entrypoint === "claude-vscode" ? "editor" : undefined;
}
