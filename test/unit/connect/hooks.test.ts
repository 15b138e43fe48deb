// The installed scripts, run as the agents run them. `npm run test:agents` has the real agents do so.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { describe, expect, it } from "vitest";
import { carryOut, listOffers } from "../../../src/features/connect/offers";
import { MINUTE } from "../../../src/model/time";
import { standIn } from "../../builders/processes.mjs";
import { snapshotOf, stepClock, World } from "../../support/world";

const LONG_AGO = () => Date.now() - 30 * MINUTE;
const CALL = { id: "c1", name: "run_shell_command", args: { command: "rm -rf build" }, status: "scheduled" };

async function connected(world, agent, session) {
  const engine = world.engine();
  await engine.findRoots();
  for (const offer of await listOffers(engine, "install", [agent])) await carryOut(engine, "install", offer);
  const { hooks } = JSON.parse(
    fs.readFileSync(path.join(world.dirs[agent], "extensions/context-ring/hooks/hooks.json")),
  );
  const agentProcess = await standIn();
  const fire = (event, fields = {}, pid = agentProcess.pid) =>
    execFileSync("sh", ["-c", hooks[event][0].hooks[0].command.replace("$PPID", pid)], {
      input: JSON.stringify({ session_id: session.id, ...fields }),
      encoding: "utf8",
    });
  const reportOf = () => path.join(world.state, "hooks", agent, `${agentProcess.pid}.${session.id}.json`);
  return { world, session, agentProcess, fire, reportOf };
}

function geminiInTool() {
  const world = new World();
  world.state = path.join(world.home, `it's a "state" $folder`);
  const chat = world.gemini({ clock: LONG_AGO() });
  return connected(world, "gemini", chat.prompt("Clean up").reply(20_000, { toolCalls: [CALL] }));
}

describe.runIf(process.platform === "linux")("a hook", () => {
  it("keeps a quiet session waiting, in its process, also in a listing of the live ones", async () => {
    const { world, agentProcess, fire } = await geminiInTool();
    await world.list();
    expect(fire("Notification", { details: { type: "exec", command: "a secret" } })).toBe("");
    expect(await world.only({}, "live")).toMatchObject({
      liveness: "alive",
      pids: [agentProcess.pid],
      attention: { kind: "approval", text: "rm -rf build" },
    });
    const saved = Object.keys(snapshotOf(path.join(world.state, "hooks"))).map((file) => fs.readFileSync(file));
    expect(saved.join()).toMatch(/^{"state":"approval","subagent":"","domain":"[^"]*"}\n$/);
  });

  it("reaches a running window at once", async () => {
    const { world, session, fire } = await geminiInTool();
    const watch = await world.watch({}, { events: true });
    fire("Notification");
    await expect.poll(() => watch.session(session).activity).toBe("waiting");
    fire("AfterTool", { tool_response: "x".repeat(5_000_000) });
    await expect.poll(() => watch.session(session).activity).toBe("working");
  });

  it.each([
    ["is gone", "dead", ({ agentProcess }) => agentProcess.end()],
    [
      "has only inherited the pid",
      "dead",
      ({ reportOf }) => fs.utimesSync(reportOf(), new Date(), new Date(LONG_AGO())),
    ],
    ["has moved to another session", "unknown", ({ fire }) => fire("BeforeAgent", { session_id: "another" })],
  ])("shows no wait whose process %s", async (_, liveness, change) => {
    const rig = await geminiInTool();
    rig.fire("Notification");
    await change(rig);
    expect(await rig.world.only()).toMatchObject({ liveness, activity: null });
  });

  it("calls a resumed session idle until its first prompt, whatever the agent writes as it starts", async () => {
    const { world, session, fire } = await geminiInTool();
    fire("SessionStart");
    session.at(Date.now() + 1000).prompt("What resuming wrote again");
    expect(await world.only()).toMatchObject({ liveness: "alive", activity: "idle" });
    fire("BeforeAgent");
    expect((await world.only()).activity).toBe("working");
  });

  it("is not believed from another pid namespace", async () => {
    const { world, fire, reportOf } = await geminiInTool();
    fire("Notification");
    fs.writeFileSync(reportOf(), JSON.stringify({ state: "approval", domain: "linux:other:pid:[1]" }));
    expect(await world.only()).toMatchObject({ liveness: "unknown", attention: null });
  });

  it("does not call a session ended that goes on without the hook", async () => {
    const { world, session, fire, reportOf } = await geminiInTool();
    fire("SessionEnd");
    fs.utimesSync(reportOf(), new Date(), new Date(Date.now() - MINUTE));
    expect((await world.only()).liveness).toBe("dead");
    session.at(undefined).turn(30_000);
    expect((await world.only()).liveness).toBe("unknown");
  });

  it.each([
    ["is killed", [], "finished"],
    ["is quit", ["SessionEnd"], undefined],
  ])("tells whether a finish was seen when the agent %s", async (_, events, kind) => {
    const world = new World().firstRunAt(LONG_AGO());
    const chat = world.gemini({ clock: Date.now() - MINUTE }).turn(20_000);
    const { fire, agentProcess } = await connected(world, "gemini", chat);
    for (const event of ["BeforeAgent", ...events]) fire(event);
    await agentProcess.end();
    expect((await world.only()).attention?.kind).toBe(kind);
  });

  it("records a kill, so that a later record is not taken for the killed process's", async () => {
    const { world, session, fire, agentProcess } = await geminiInTool();
    fire("Notification");
    await agentProcess.end();
    expect((await world.only()).liveness).toBe("dead");
    stepClock(MINUTE);
    session.at(undefined).turn(30_000);
    expect((await world.only()).liveness).toBe("unknown");
  });

  it("writes nothing for an id that is no file's name, and a damaged report is a problem", async () => {
    const { world, fire, reportOf } = await geminiInTool();
    fire("Notification", { session_id: "../../other" });
    expect(fs.readdirSync(path.dirname(reportOf()))).toEqual([]);
    fs.writeFileSync(reportOf(), "{");
    expect((await world.list()).problems).toMatchObject([{ path: reportOf(), affectsFigures: false }]);
  });

  it("lets no other subagent's tool end a wait", async () => {
    const world = new World();
    const { fire } = await connected(world, "qwen", world.qwen().turn(20_000).prompt("Go on"));
    fire("PermissionRequest", { agent_id: "first", tool_name: "run_shell_command" });
    fire("PreToolUse", { agent_id: "second" });
    expect((await world.only()).activity).toBe("waiting");
    fire("PreToolUse", { agent_id: "first" });
    expect((await world.only()).activity).toBe("working");
  });
});
