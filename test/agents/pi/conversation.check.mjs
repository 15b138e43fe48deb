import path from "node:path";
import { it } from "node:test";
import { write } from "../../builders/files.mjs";
import { startPi } from "./rig.mjs";

/** Pi asks for no approvals. Only an extension can refuse a call. */
const REFUSING_EXTENSION = `export default (pi) =>
  pi.on("tool_call", ({ input }) => (input.path === "refused.txt" ? { block: true, reason: "Not that one" } : undefined));`;

it("the conversation of Pi has a successful, a failed and a refused edit", async (test) => {
  const rig = await startPi();
  test.after(() => rig.close());
  rig.writeFilesToEdit();
  write(path.join(rig.dir, "extensions", "refuse.ts"), REFUSING_EXTENSION);
  rig.launch();
  await rig.shows(/%\/200k/);
  for (const [index, call] of ["done", "failed", "refused"].entries()) {
    const input = 10_000 * (index + 1);
    await rig.say(`Edit [in=${input}] [call=${call}]`);
    await rig.expectSameFigure(input);
  }
  await rig.expectEditOutcomes();
});
