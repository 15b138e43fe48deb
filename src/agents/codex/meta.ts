import type { Details } from "../../model/facts";
import type { Surface } from "../../model/session";
import type { SessionMeta } from "./records";

function surfaceOf({ source, originator }: SessionMeta): Surface {
  if (source === "exec") return "job";
  // The terminal UI also says "vscode" when it works through the background server.
  return source === "vscode" && !/^codex[-_](tui|exec|cli_rs)$/.test(originator ?? "") ? "editor" : "terminal";
}

/** What a rollout's first record says about its thread. */
export function detailsOf(meta: SessionMeta): Partial<Details> {
  const subagent = typeof meta.source === "object" ? meta.source.subagent : undefined;
  const spawn = typeof subagent === "object" ? subagent.thread_spawn : undefined;
  const task = typeof subagent === "string" ? subagent : meta.agent_path?.split("/").at(-1);
  const topThread = subagent && meta.session_id !== meta.id ? meta.session_id : undefined;
  const base = meta.history_base;
  return {
    ...(meta.id && { id: meta.id }),
    parentId: meta.parent_thread_id ?? spawn?.parent_thread_id ?? topThread ?? null,
    // Compaction, memory and approval reviews run as threads too.
    role: subagent ? (spawn || subagent === "review" ? "subagent" : "helper") : null,
    agentTitle: subagent ? [meta.agent_nickname, task].filter(Boolean).join(": ") : null,
    base: base ? { fileId: base.thread_id, end: base.end_ordinal_exclusive } : null,
    cwd: meta.cwd ?? null,
    branch: meta.git?.branch ?? null,
    provider: meta.model_provider ?? null,
    version: meta.cli_version ?? null,
    surface: surfaceOf(meta),
  };
}
