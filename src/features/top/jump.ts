// Takes the user to the tmux pane in which a session runs. Nothing is sent to the pane.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Engine } from "../../engine/engine";
import { isLocal } from "../../model/hosts";
import { hasOwnProcess } from "../../model/places";
import type { Launch, Session } from "../../model/session";
import { jobStates } from "../../system/job-control";
import { switchOwnClient } from "../../system/tmux";
import { tmuxAttachOf } from "../../worker/terminal-finder";
import type { Screen } from "./screen";

/** Resolves when the user detaches. */
async function attach({ program, args }: Launch, screen: Screen): Promise<void> {
  screen.giveBack();
  const client = spawn(program, args, { stdio: "inherit", env: { ...process.env, TMUX: undefined } });
  // If we end first, the client must not go on reading the terminal beside the shell.
  const detach = () => void client.kill();
  process.on("exit", detach);
  try {
    const [code] = await once(client, "exit");
    if (code) throw new Error(`tmux could not attach, and ended with code ${code}.`);
  } finally {
    process.off("exit", detach);
    screen.take();
  }
}

/** `unsure` if the pane is a guess, or the agent is suspended in it: the user may then not have seen the session. */
export async function jumpToPane(
  engine: Engine,
  session: Session,
  screen: Screen,
): Promise<"shown" | "unsure" | "no pane"> {
  // The pids and panes of another host mean something else here.
  if (!isLocal(session)) return "no pane";
  const tmuxAttach = await tmuxAttachOf(engine, session);
  if (!tmuxAttach) return "no pane";
  const isSuspended = [...(await jobStates(session.pids))].some(
    ([pid, job]) => session.pids.includes(pid) && job.isSuspended,
  );
  if (!(await switchOwnClient(tmuxAttach))) await attach(tmuxAttach, screen);
  return hasOwnProcess(session) && !isSuspended ? "shown" : "unsure";
}
