import type { ContextRingApi } from "../api";
import { byRelevance } from "../model/relevance";
import type { Store } from "./store";

export function createApi(store: Store): ContextRingApi {
  return Object.freeze<ContextRingApi>({
    version: 1,
    get sessions() {
      return structuredClone([...store.sessions.values()].sort(byRelevance));
    },
    onDidChangeSessions: (listener, thisArgs, disposables) =>
      store.onDidChange(
        (changes) => {
          const changed = changes.flatMap(({ after }) => after ?? []);
          const removed = changes.flatMap(({ before, after }) => (after ? [] : (before ?? [])));
          if (changed.length + removed.length > 0) listener.call(thisArgs, structuredClone({ changed, removed }));
        },
        undefined,
        disposables,
      ),
  });
}
