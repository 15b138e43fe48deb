import { vi } from "vitest";

/** Holds the first matching call of a method, before or after it takes effect, until the test lets it go on. */
export function pauseAt(target, method, matches, when = "before") {
  let resume;
  let arrive;
  const released = new Promise((resolve) => {
    resume = resolve;
  });
  const reached = new Promise((resolve) => {
    arrive = resolve;
  });
  const original = vi.isMockFunction(target[method]) ? target[method].getMockImplementation() : target[method];
  let isArmed = true;
  vi.spyOn(target, method).mockImplementation(async function (...args) {
    if (!isArmed || !matches(...args)) return original.apply(this, args);
    isArmed = false;
    const early = when === "after" && (await original.apply(this, args));
    arrive();
    await released;
    return when === "after" ? early : original.apply(this, args);
  });
  return { reached, resume };
}

export const failure = (code) => Object.assign(new Error(`${code}: made to fail`), { code });

/** Makes the matching calls of a method reject with a system error. */
export function failAt(target, method, matches, code) {
  const original = target[method];
  return vi
    .spyOn(target, method)
    .mockImplementation((...args) => (matches(...args) ? Promise.reject(failure(code)) : original(...args)));
}

export async function fileHandlePrototype(fs) {
  const handle = await fs.open(process.execPath);
  await handle.close();
  return Object.getPrototypeOf(handle);
}
