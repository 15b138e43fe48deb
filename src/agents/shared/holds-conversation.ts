import type { Facts } from "../../model/facts";

/** An agent can make its file before anything is said. */
export const holdsConversation = ({ firstPrompt, turns, compactions, damaged }: Facts): boolean =>
  firstPrompt !== null || turns + compactions > 0 || damaged !== null;
