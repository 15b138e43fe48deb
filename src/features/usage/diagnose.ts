// What Doctor says about the usage history. Damage and failures are among its problems.
import { type Finding, note, ok } from "../../model/problem";
import { plural } from "../../model/text";
import { fullCount } from "../../model/words";
import { Reporter } from "./report";
import type { Usage } from "./usage";

export async function diagnoseUsage(usage: Usage): Promise<Finding[]> {
  await usage.readAll();
  const { ledger, priced } = usage;
  const { rows, total, unpricedModels } = new Reporter(priced).report("day", {}, () => null);
  const megabytes = (ledger.parts.reduce((sum, { bytes }) => sum + bytes, 0) / 1e6).toFixed(1);
  const replies = `${fullCount(total.replies)} ${total.replies === 1 ? "reply" : "replies"}`;
  return [
    ok(rows[0] ? `${replies} counted since ${rows[0].key}.` : "No reply has been counted yet."),
    ok(`The ledger has ${plural(ledger.parts.length, "part")}, ${megabytes} MB, in ${ledger.folder}.`),
    ...unpricedModels.map((model) =>
      note(
        `No price for ${model}: its tokens are counted, and its cost is not.`,
        "Give its dollars per million tokens in contextRing.prices.",
      ),
    ),
  ];
}
