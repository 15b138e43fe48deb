// What every agent must leave in the inbox while nobody watches: a wait, a kill, and a job that fails.
import assert from "node:assert/strict";
import { once } from "node:events";
import { after, before, describe, it } from "node:test";

const REFUSAL = /^[^{]*The mock refuse[^}]*$/;

/**
 * `ready` is on the screen once the agent takes a prompt, and any `command` is typed then. `script` keeps a turn open,
 * in a wait of the kind `waits` if the agent records one, and `wants` is then what it waits for.
 * `job` are the arguments of a run that the mock refuses.
 */
export function checkUnattended(
  name,
  start,
  { args = [], ready, command, script, waits, wants, job, error = REFUSAL },
) {
  describe(`${name}, left alone`, () => {
    let rig;
    let session;

    before(async () => {
      rig = await start();
      // What ends before our first run counts as seen.
      await rig.cli("status");
    });

    after(() => rig.close());

    it("has failed after a job that was refused, until that is seen", async () => {
      await once(rig.spawn(job), "exit");
      assert.match((await rig.inboxHas("failed")).attention.text ?? "", error);
      assert.equal((await rig.cli("status")).needUser, 1);
      await rig.cli("seen", "--all");
      assert.equal((await rig.cli("status")).needUser, 0);
    });

    it(waits ? `waits for the user's ${waits}` : "works", async () => {
      rig.launch({ args });
      await rig.shows(ready);
      if (command) await rig.say(command);
      await rig.say(`Go [in=20000] ${script}`);
      if (waits) assert.equal((await rig.inboxHas(waits)).attention.text, wants);
      session = await rig.lists({ activity: waits ? "waiting" : "working", held: true });
    });

    it("has died once it is killed, until that is seen", async () => {
      rig.kill(session.pids);
      const { key, held, attention } = await rig.inboxHas("died");
      assert.deepEqual([key, held], [session.key, false]);
      if (waits) assert.equal(attention.text, wants);
      assert.equal((await rig.cli("status")).needUser, 1);
      assert.deepEqual((await rig.cli("seen", key)).keys, [key]);
      assert.deepEqual((await rig.cli("inbox")).sessions, []);
    });
  });
}
