import { describe, expect, it } from "vitest";
import { NEVER_STOPPED, World } from "../../support/world";

async function eventsOf(world, agent, { file }, types) {
  const events = [];
  await world.transcripts(agent).follow(file, { ...NEVER_STOPPED, needs: "text" }, () => (event, { line }) => {
    if (types.includes(event.type)) events.push({ ...event, line });
  });
  return events;
}

const namesOf = async (...args) => (await eventsOf(...args, ["injected"])).map(({ kind, name }) => `${kind}: ${name}`);
const attach = (session, attachment, rendered?) =>
  session.append(session.row({ attachment, type: "attachment" }, rendered && { rendered: [{ content: rendered }] }));

describe("Claude Code", () => {
  it("names the fixed prompt, tools by server, memory files and skills, and repeats none of the fixed ones", async () => {
    const world = new World();
    const session = world.claude().prompt("Go");
    const tools = ["Read", "mcp__issue_db__list", "mcp__issue_db__close"].map((name) => ({ name, schema: {} }));
    attach(session, { type: "prompt_snapshot", systemPrompt: ["Be brief."] });
    attach(session, { type: "instructions", files: [{ path: "/p/CLAUDE.md", content: "Use tabs." }] });
    attach(session, { type: "skill_listing", content: "- review" });
    attach(session, { type: "task_reminder" }, "<system-reminder>Tasks</system-reminder>");
    attach(session, { type: "hook_success", stdout: "never sent" });
    attach(session, { type: "prompt_snapshot", systemPrompt: ["Be brief."], tools }).compact();
    expect(await namesOf(world, "claude", session)).toEqual([
      "system: System prompt",
      "instructions: /p/CLAUDE.md",
      "skills: List of skills",
      "other: Task reminder",
      "tools: Built-in tools",
      "tools: MCP server issue_db",
      "summary: Summary of the earlier conversation",
    ]);
  });

  it("names a background task's result, a slash command's text and the output of a shell command", async () => {
    const world = new World();
    const session = world.claude().turn(9000);
    session.prompt("<task-notification><summary>Tests ended</summary></task-notification>");
    session.prompt("<command-message>review</command-message><command-name>/review</command-name>");
    session.prompt("Review the branch.", { isMeta: true });
    session.prompt("<bash-input>cat build.log</bash-input>").prompt("<bash-stdout>ok</bash-stdout>");
    expect(await namesOf(world, "claude", session)).toEqual([
      "other: Background task: Tests ended",
      "skills: /review",
      "other: Output of !cat build.log",
    ]);
  });

  it("takes a queued prompt for a prompt, and a queued notification for none", async () => {
    const world = new World();
    const session = world.claude().turn(9000, "First");
    attach(session, { type: "queued_command", prompt: "And then this", commandMode: "prompt" });
    attach(session, { type: "queued_command", prompt: "<task-notification><task-id>b1</task-id>" });
    expect(await eventsOf(world, "claude", session, ["prompt", "injected"])).toMatchObject([
      { text: "First" },
      { type: "prompt", text: "And then this" },
      { name: "Background task: b1" },
    ]);
  });

  it("tells a rewind, and a return to the branch that it left, from parallel tool results", async () => {
    const world = new World();
    const session = world.claude();
    const exchange = (parentUuid) => {
      const prompt = session.userRow("Go", { parentUuid });
      const reply = session.replyRow(9000, { parentUuid: prompt.uuid });
      const results = [1, 2].map(() => session.toolResultRow("ok", { parentUuid: reply.uuid }));
      session.append(prompt, reply, ...results);
      return results[1].uuid;
    };
    const first = exchange(null);
    const third = exchange(exchange(first));
    session.raw("\n");
    exchange(first);
    exchange(third);
    exchange(null);
    expect(await eventsOf(world, "claude", session, ["rewind"])).toMatchObject([
      { line: 14, dropped: [[5, 13]] },
      { line: 18, dropped: [[14, 17]], restored: [[5, 13]] },
      {
        line: 22,
        dropped: [
          [1, 13],
          [18, 21],
        ],
      },
    ]);
  });

  it("saves nothing about the context in the index", async () => {
    const world = new World();
    const { file } = world.claude().turn(9000).prompt("<bash-input>cat secret</bash-input>");
    const { parserState } = await world
      .transcripts()
      .follow(file, { ...NEVER_STOPPED, needs: "figures" }, () => () => {});
    expect(parserState).not.toMatch(/secret|context/);
  });
});

it("names what Codex adds, and drops the turns that it rolls back", async () => {
  const world = new World();
  const thread = world.codex({ base_instructions: { text: "Be brief." } });
  const message = (role, ...texts) =>
    thread.record("response_item", { type: "message", role, content: texts.map((text) => ({ text })) });
  thread.record("response_item", { type: "additional_tools", tools: [{ name: "functions" }, { name: "mcp__docs" }] });
  message("developer", "<skills_instructions>…", "<permissions instructions>…");
  message("user", "# AGENTS.md instructions for /p\n\nUse tabs.", "<div>What the user typed</div>");
  message("user", "<user_shell_command><command>ls</command></user_shell_command>");
  thread.turn(9000).turn(9500).event("thread_rolled_back", { num_turns: 1 }).record("compacted", { message: "So far" });
  expect(await namesOf(world, "codex", thread)).toEqual([
    "system: System prompt",
    "tools: Built-in tools",
    "tools: MCP server docs",
    "skills: List of skills",
    "other: Permissions instructions",
    "instructions: AGENTS.md for /p",
    "other: Output of !ls",
    "summary: Summary of the earlier conversation",
  ]);
  expect(await eventsOf(world, "codex", thread, ["rewind"])).toMatchObject([{ dropped: [[14, 17]] }]);
});

it("tells Gemini CLI's rewind from its compression", async () => {
  const world = new World();
  const chat = world.gemini().prompt("<session_context>Today</session_context>").turn(9000);
  const { id: replyId } = chat.last;
  const { id } = chat.prompt("Undone").last;
  chat.append({ $rewindTo: id }).prompt("<state_snapshot>So far</state_snapshot>");
  chat.append({ $patch: { removeIds: [replyId] } });
  expect(await eventsOf(world, "gemini", chat, ["injected", "rewind"])).toMatchObject([
    { name: "Session context" },
    { dropped: [[8, 8]] },
    { kind: "summary" },
  ]);
});
