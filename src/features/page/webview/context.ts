import { createContext } from "preact";
import { useContext, useEffect, useState } from "preact/hooks";
import type { Address } from "../../../model/text-events";
import type { Heading } from "../types";

/** What every view is given. */
export interface Page {
  heading: Heading;
  rowCount: number;
  /** Changes when what was asked before should be asked again. */
  revision: string;
  /** Opens the conversation at a line. `name` picks one of several additions that were recorded on that line, and `address` one of its texts. */
  showLine(line: number, name?: string, address?: Address): void;
  fail(error: unknown): void;
}

export const PageContext = createContext<Page | undefined>(undefined);

export function usePage(): Page {
  const page = useContext(PageContext);
  if (!page) throw new Error("A view was drawn outside the page.");
  return page;
}

/** Undefined until the first answer. After that, the last answer stays while a newer one is on its way. */
export function useQuery<Args extends number[], Answer>(query: (...args: Args) => Promise<Answer>, ...args: Args) {
  const { revision, fail } = usePage();
  const [answer, setAnswer] = useState<Answer>();
  useEffect(() => void query(...args).then((next) => setAnswer(() => next), fail), [revision, ...args]);
  return answer;
}
