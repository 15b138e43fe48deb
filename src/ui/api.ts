import type { ContextRingApi } from "../api";
import { byRelevance } from "../model/relevance";
import type { Store } from "./store";

/** The store replaces sessions and never edits them, so it can share its own. */
function frozen<Value>(value: Value): Value {
  if (!Object.isFrozen(value)) Object.values(Object.freeze(value) as object).forEach(frozen);
  return value;
}

export function createApi(store: Store): ContextRingApi {
  return Object.freeze<ContextRingApi>({
    version: 1,
    get sessions() {
      return [...store.sessions.values()].sort(byRelevance).map(frozen);
    },
    onDidChangeSessions: (listener, thisArgs, disposables) =>
      store.onDidChange(
        (changes) => {
          const changed = changes.flatMap(({ after }) => after ?? []);
          const removed = changes.flatMap(({ before, after }) => (after ? [] : (before ?? [])));
          if (changed.length + removed.length > 0) listener.call(thisArgs, frozen({ changed, removed }));
        },
        undefined,
        disposables,
      ),
  });
}
