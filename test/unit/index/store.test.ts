import { expect, it, onTestFinished } from "vitest";
import { acquireLock } from "../../../src/index/lock";
import { Store } from "../../../src/index/store";
import { scratchFolder } from "../../support/world";

const indexOf = (count) => ({
  root: "/home/josé/.claude",
  rebuildNumber: 0,
  isComplete: true,
  entries: Array.from({ length: count }, (_, rank) => ({ path: `日本語 🙂 ${rank}.jsonl` })),
});

async function lockedStore() {
  const stateDir = scratchFolder();
  const [store, otherProcess] = [0, 1].map(() => new Store(stateDir, "claude", "/root"));
  const lock = await acquireLock(store.folder);
  onTestFinished(lock.release);
  return { store, otherProcess, lock };
}

it.each([0, 1, 100, 101, 250])("loads an index of %i entries as it was saved", async (count) => {
  const { store, otherProcess, lock } = await lockedStore();
  await store.save(lock, indexOf(count));
  expect(await otherProcess.loadIfChanged()).toEqual(indexOf(count));
});

it("lets other work run while it serialises a large index", async () => {
  const { store, lock } = await lockedStore();
  const order = [];
  const index = indexOf(250);
  index.entries[0].toJSON = () => void setImmediate(() => order.push("other work"));
  index.entries[249].toJSON = () => void order.push("last entry");
  await store.save(lock, index);
  expect(order).toEqual(["other work", "last entry"]);
});

it("does not load its own save, even if asked the moment that the file appears", async () => {
  const { store, lock } = await lockedStore();
  let loading;
  async function publish(name, content) {
    await lock.publish(name, content);
    loading = store.loadIfChanged();
  }
  await store.save({ publish }, indexOf(1));
  expect(await loading).toBe("unchanged");
});
