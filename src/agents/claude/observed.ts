// Where the windows of the 1M models were observed. They have differed by version and provider, so elsewhere they are guesses.
import type { Facts } from "../../model/facts";
import { isOlder } from "../homes";

/** When `npm run test:agents` passes on a newer Claude Code, raise `newest` to that version. */
const VERSIONS = { oldest: "2.1.280", newest: "2.1.358" };
const PROVIDERS = ["firstParty", "customEndpoint"];

export const isObservedVersion = (version: string | null): boolean =>
  version !== null && !isOlder(version, VERSIONS.oldest) && !isOlder(VERSIONS.newest, version);

/** A cloud provider's model ids have a prefix or a version of their own. */
export const isObservedProvider = ({ provider }: Facts, model: string): boolean =>
  provider === null ? !/anthropic\.|@/.test(model) : PROVIDERS.includes(provider);
