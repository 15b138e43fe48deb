// `sessions --json` on a heavy user's history beside ccusage, and `status` beside an empty history.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ClaudeSession } from "../../../test/builders/claude.mjs";
import { endStandIns } from "../../../test/builders/processes.mjs";
import { compare, listSessions, reportRatio, run, truthOf } from "../measure.mjs";

/** Makes one of the history's sessions live for a while, and then puts its file back as it was. */
async function withLiveSession(home, work) {
  const truth = truthOf(home);
  const [id, { file, cwd }] = Object.entries(truth)[Math.floor(Object.keys(truth).length / 10)];
  const session = await new ClaudeSession(home, { id, cwd, file: path.join(home, file) }).run();
  const { size } = fs.statSync(session.file);
  function turn() {
    truth[id] = { tokens: truth[id].tokens + 1 };
    session.reply(truth[id].tokens);
  }
  try {
    return await work({ truth, turn });
  } finally {
    fs.rmSync(session.pointerFile);
    fs.truncateSync(session.file, size);
    await endStandIns();
  }
}

async function measureListing({ scratch, history, peer }) {
  const home = history();
  const { theirs, cold, warm, afterTurn } = await withLiveSession(home, ({ truth, turn }) =>
    compare({
      theirs: () => peer(["claude", "session"], { CLAUDE_CONFIG_DIR: home }),
      cold: () => listSessions(scratch, home, { cold: true, truth }),
      warm: () => listSessions(scratch, home, { cold: false, truth }),
      afterTurn() {
        turn();
        return listSessions(scratch, home, { cold: false, truth });
      },
    }),
  );
  reportRatio("Cold listing, time", cold, theirs, "ms", 1.5);
  reportRatio("Cold listing, peak memory", cold, theirs, "mb", 0.5);
  reportRatio("Warm listing, time", warm, theirs, "ms", 0.3);
  reportRatio("Listing after one new turn, time", afterTurn, theirs, "ms", 0.3);
}

/** Both homes have one live session, so that they differ only in what has ended. */
async function measureStatus(scratch, name, home, alone) {
  // A generated history has only just been written, and a user's has not.
  const yesterday = new Date(Date.now() - 24 * 3600_000);
  const projects = path.join(home, "projects");
  for (const name of fs.readdirSync(projects, { recursive: true }))
    fs.utimesSync(path.join(projects, name), yesterday, yesterday);
  const states = fs.mkdtempSync(path.join(scratch, "status-"));
  const cli = (dir, args) => {
    const folders = ["--claude-dir", dir, "--state-dir", path.join(states, path.basename(dir))];
    return run(scratch, [process.execPath, "dist/cli.js", ...args, "--json", ...folders]);
  };
  async function compareCommand(args) {
    const checked = (dir) => async () => {
      const result = await cli(dir, args);
      assert.deepEqual([result.json.live ?? result.json.sessions.length, result.json.problems], [1, []]);
      return result;
    };
    const { full, empty } = await compare({ full: checked(home), empty: checked(alone) });
    reportRatio(`${args.join(" ")}, ${name} against none`, full, empty, "ms", 1.3);
  }
  await withLiveSession(home, () =>
    withLiveSession(alone, async () => {
      for (const dir of [home, alone]) await cli(dir, ["sessions"]);
      for (const args of [["status"], ["sessions", "--live"]]) await compareCommand(args);
    }),
  );
}

export async function measure(bench) {
  const { scratch, history, corpus } = bench;
  await measureListing(bench);
  await measureStatus(scratch, "1.4 GB", history(), corpus(1, 1e4));
  await measureStatus(scratch, "10,000 sessions", corpus(10_000, 1e4), corpus(1, 1e4));
}
