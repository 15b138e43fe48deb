// Sessions whose text is hard on a terminal.
import path from "node:path";
import { HOUR } from "../../src/model/time";
import { claudeWrite } from "../builders/edits.mjs";

export const LONG = `Migrate the orders table ${"and every table that refers to it ".repeat(4)}`.trim();
export const JAPANESE = "ログイン画面の不安定なテストを修正して、夜間のパイプラインを安定させる。".repeat(3);
/** It sets the window's title, clears the screen, turns the text round and goes back to the line's start. */
export const HOSTILE = "Harmless\x1b]2;owned\x07\x1b[2J\x9b31m\u202eevil\r\n\x08\x08#[fg=red]$(touch owned) end";

/** A call that began before its process did would not count as open. */
const startedAt = Date.now() - 2 * HOUR;
export const APPROVAL = { status: "waiting", waitingFor: "permission prompt", startedAt };

/** One waits, one has finished and one works. Each has changed `file`, and said "needle". */
export async function awkwardSessions(world) {
  world.firstRunAt(Date.now() - 24 * HOUR);
  const file = path.join(world.home, "とても長いフォルダーの名前".repeat(4), "shared.txt");
  const begin = (text, project) => {
    const session = world.claude({ cwd: `/projects/${project}`, clock: Date.now() - HOUR });
    session.prompt(`${text} needle ${text}`).title(text);
    claudeWrite(session, file, `${text}\n`);
    return session;
  };
  const ask = { tool: ["Bash", { command: `echo ${HOSTILE} ${LONG}` }] };
  return {
    file,
    hostile: await begin(HOSTILE, "\x1b[2J\x9b\u202e$(touch owned)").reply(150_000, ask).run(APPROVAL),
    japanese: await begin(JAPANESE, "請求書発行システムの管理画面").reply(60_000, { text: JAPANESE }).run(),
    long: await begin(LONG, "a-project-with-a-name-that-goes-on-and-on")
      .at(undefined)
      .reply(20_000, { tool: ["Read", { file_path: file }] })
      .run({ status: "busy", startedAt }),
  };
}
