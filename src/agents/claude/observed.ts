// Whether a model that is 1M by nature really got 1M has differed by version and provider.
import type { Facts } from "../../model/facts";
import { isOlder } from "../shared/versions";
import { EXTENDED, STANDARD } from "./models";

const VERSIONS = {
  /** Before this, every model got 200k unless `[1m]` was chosen. */
  firstWithExtended: "2.1.117",
  /** From this on, gateways and cloud providers get 1M too. */
  firstForAllProviders: "2.1.287",
  /** When `npm run test:agents` passes on a newer Claude Code, raise this to that version. */
  newest: "2.1.358",
};

/** A cloud provider's model ids have a prefix or a version of their own. */
const isOnCloud = ({ provider }: Facts, model: string) =>
  provider === "bedrock" || provider === "vertex" || /anthropic\.|@/.test(model);

export const isNewerThanObserved = ({ version }: Facts): boolean =>
  version !== null && isOlder(VERSIONS.newest, version);

/**
 * The likelier size of a model that can hold 1M. Undefined for a version and provider on which it was observed to get
 * 1M.
 */
export function guessSizeIfUnobserved(facts: Facts, model: string): number | undefined {
  const { version, window } = facts;
  if (version === null || isNewerThanObserved(facts)) return EXTENDED;
  if (!isOlder(version, VERSIONS.firstForAllProviders)) return undefined;
  const isLikelyStandard = isOlder(version, VERSIONS.firstWithExtended) || isOnCloud(facts, model);
  return isLikelyStandard && window.peakTokens <= STANDARD ? STANDARD : EXTENDED;
}
