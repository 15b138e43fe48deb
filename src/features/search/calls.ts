import type { LiveEngine } from "../../engine/live-engine";
import { SearchEverywhere } from "./everywhere";
import type { SearchCalls } from "./types";

interface Running {
  id: number;
  search: SearchEverywhere;
  done: Promise<unknown>;
  hasChanged: boolean;
  wake?: () => void;
}

/** One search at a time. The editor asks for each state when it has drawn the last, so hits never flood it. */
export function searchCalls({ engine }: Pick<LiveEngine, "engine">): SearchCalls {
  let running: Running | undefined;
  const stop = () => {
    running?.search.stop();
    running?.wake?.();
    running = undefined;
  };
  return {
    startSearch(id, query) {
      stop();
      const onChange = () => {
        if (running?.id !== id) return;
        running.hasChanged = true;
        running.wake?.();
      };
      const search = new SearchEverywhere(engine, query, { onChange });
      running = { id, search, hasChanged: false, done: Promise.resolve().then(() => search.run()) };
      // `searchProgress` passes a failure on.
      running.done.catch(() => {});
    },
    async searchProgress(id) {
      const asked = running;
      if (asked?.id !== id) return undefined;
      const change = new Promise<void>((wake) => Object.assign(asked, { wake }));
      if (!asked.hasChanged) await Promise.race([change, asked.done]);
      asked.hasChanged = false;
      return running === asked ? asked.search.result : undefined;
    },
    stopSearch(id) {
      if (running?.id === id) stop();
    },
  };
}
