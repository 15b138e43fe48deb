// A search decodes the text of only some records, with a new decoder for each run of them.
import { createHash } from "node:crypto";
import path from "node:path";
import fc from "fast-check";
import { expect, it } from "vitest";
import { agents } from "../../../src/agents";
import { embeddedTranscript } from "../../../src/model/embedded";
import { Transcripts } from "../../../src/transcripts/transcripts";
import { write } from "../../builders/files.mjs";
import { claudeLine, codexLine } from "../../support/arbitraries";
import { richSessions } from "../../support/sample-sessions";
import { NEVER_STOPPED, World } from "../../support/world";
import { AGENT_IDS, conversation } from "./seven-agents";

const SEARCHED = ["prompt", "replyText", "toolCall", "toolResult"];

/** Returns how many events the whole has. */
async function expectSameMessages(agentId, dir, unit, salt) {
  const transcripts = new Transcripts(
    agents.find(({ id }) => id === agentId),
    dir,
  );
  const isChosen = (bytes) => createHash("sha1").update(`${salt}`).update(bytes).digest()[0] < 128;
  const read = async (options) => {
    const [all, chosen] = [[], []];
    await transcripts.range(unit, Infinity, { ...NEVER_STOPPED, ...options }, () => (event, record) => {
      if (!SEARCHED.includes(event.type)) return;
      all.push(event);
      if (isChosen(record.bytes)) chosen.push({ ...event, line: record.line });
    });
    return { all, chosen };
  };
  const whole = await read({});
  expect((await read({ mayMatter: isChosen })).chosen).toEqual(whole.chosen);
  return whole.all.length;
}

async function expectSameForManyChoices(agentId, dir, unit) {
  for (let salt = 0; salt < 30; salt++) expect(await expectSameMessages(agentId, dir, unit, salt)).toBeGreaterThan(1);
}

it.each(AGENT_IDS)("a chosen record of %s gives the messages that it gives in a whole read", async (agent) => {
  const { world, log, prompt, say, read } = conversation(agent);
  for (const nth of [1, 2, 3]) {
    prompt(`Prompt ${nth}`);
    read(10_000 * nth, `${nth}.ts`, "Text");
    say(10_000 * nth + 500, `Reply ${nth}`);
    log.again?.({});
    log.compact?.(9000);
  }
  const [{ home }] = (await world.list()).sessions;
  await expectSameForManyChoices(agent, home, log.unit ?? log.file);
});

it("so does every kind of record of Copilot CLI and its subagents, Pi and Qwen Code", async () => {
  const { world, ...logs } = richSessions();
  for (const [agent, { file }] of Object.entries(logs)) await expectSameForManyChoices(agent, world.dirs[agent], file);
  const { id } = logs.copilot.call(31_000, "task").subagent("Look").turn(5000).turn(6000);
  await expectSameForManyChoices("copilot", world.dirs.copilot, embeddedTranscript(logs.copilot.file, id));
});

it.each([
  ["claude", claudeLine],
  ["codex", codexLine],
])("so do generated records of %s, with copies and odd spellings", async (agent, line) => {
  const world = new World();
  const { file } = world[agent]();
  await fc.assert(
    fc.asyncProperty(fc.array(line, { maxLength: 25, size: "max" }), fc.nat(), async (lines, salt) => {
      write(file, `${[...lines, ...lines.slice(0, 5)].join("\n")}\n`);
      await expectSameMessages(agent, path.join(world.home, `.${agent}`), file, salt);
    }),
  );
});
