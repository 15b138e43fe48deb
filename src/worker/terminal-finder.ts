// Which of a window's terminals each live session runs in.
import path from "node:path";
import { hasOwnProcess, type TerminalPlace } from "../model/places";
import type { Session } from "../model/session";
import { Ancestry } from "../system/ancestry";
import type { Invocation, System } from "../system/system";
import { isTmuxClient, panesOf } from "../system/tmux";

/** A terminal's own process, or the first process of a tmux pane in it. */
type Shell = TerminalPlace & { pid: number };

/** An agent from npm runs as `node /…/bin/gemini` or `node /…/codex.js`. */
function runs({ args }: Invocation, program: string): boolean {
  const isInterpreted = /^(node|bun|sh|bash)$/.test(path.parse(args[0] ?? "").name);
  const script = isInterpreted ? args.slice(1).find((arg) => !arg.startsWith("-")) : args[0];
  return path.parse(script ?? "").name === program;
}

/** For a session with no process of its own: a client that attached to it, or else its agent in its folder. */
function mayShow(invocation: Invocation, { attach, resume, cwd }: Session): boolean {
  if (attach) return runs(invocation, attach.program) && attach.args.every((arg) => invocation.args.includes(arg));
  return resume !== null && invocation.cwd === cwd && runs(invocation, resume.program);
}

export async function findTerminals(
  system: System,
  terminalPids: number[],
  sessions: Session[],
): Promise<Map<string, TerminalPlace>> {
  const places = new Map<string, TerminalPlace>();
  if (terminalPids.length === 0 || sessions.length === 0) return places;
  const ancestry = new Ancestry(await system.processes());
  const invocationsUnder = (pids: number[]) =>
    system.invocations([...pids, ...ancestry.descendantsOf(pids).map(({ pid }) => pid)]);
  const shells: Shell[] = terminalPids.map((pid) => ({ pid, terminalPid: pid, pane: null }));
  const shellOf = (pid: number) =>
    ancestry.lineOf(pid).flatMap((ancestor) => shells.filter((shell) => shell.pid === ancestor))[0];

  const invocations = await invocationsUnder(terminalPids);
  for (const client of invocations.filter(isTmuxClient)) {
    const terminalPid = shellOf(client.pid)?.terminalPid ?? 0;
    for (const { pid, pane } of await panesOf(client)) shells.push({ pid, terminalPid, pane });
  }
  // Of two clients that can show a pane, the one that shows it now comes first.
  shells.sort((a, b) => Number(b.pane?.isShown ?? true) - Number(a.pane?.isShown ?? true));
  invocations.push(...(await invocationsUnder(shells.flatMap(({ pid, pane }) => (pane ? pid : [])))));

  const taken = new Set<Shell>();
  for (const { key, pids } of sessions.filter(hasOwnProcess)) {
    const shell = pids.map(shellOf).find(Boolean);
    if (!shell) continue;
    places.set(key, shell);
    taken.add(shell);
  }
  for (const session of sessions.filter((session) => !hasOwnProcess(session))) {
    const matching = invocations.filter((invocation) => mayShow(invocation, session));
    const [only, ...others] = new Set(
      matching.flatMap(({ pid }) => shellOf(pid) ?? []).filter((shell) => !taken.has(shell)),
    );
    if (only && others.length === 0) places.set(session.key, only);
  }
  return places;
}
