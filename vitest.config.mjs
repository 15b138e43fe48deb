import { defineConfig } from "vitest/config";

const setupFiles = ["test/support/setup.ts"];

const EDITOR_TESTS = "test/editor/*.test.ts";
/** As many as let `npm test` end within ten minutes on two cores. */
const MAIN_EDITOR_TESTS = "test/editor/{package,in-host,sessions,attention}.test.ts";

const project = (name, include, options) => ({ extends: true, test: { name, include: [include], ...options } });

const inEditor = (editorVersions) => ({
  globalSetup: "test/editor/prepare.ts",
  provide: { editorVersions },
  fileParallelism: false,
  // On a busy machine a click can miss a row or toast that is moving. The report names each test that was tried again.
  retry: process.env.CI ? 1 : 0,
});

export default defineConfig({
  test: {
    // A limit only stops a hang: no test asserts how fast anything is.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    projects: [
      project("unit", "test/{unit,cli,faults}/**/*.test.ts", { setupFiles }),
      project("soak", "test/faults/*.test.ts", { setupFiles, env: { SOAK: "25" }, testTimeout: 3_600_000 }),
      project("editor", EDITOR_TESTS, inEditor((process.env.EDITOR_VERSIONS ?? "newest").split(","))),
      project("editor:main", MAIN_EDITOR_TESTS, inEditor(["newest"])),
      project("release:newest", EDITOR_TESTS, { ...inEditor(["newest"]), exclude: [MAIN_EDITOR_TESTS] }),
      project("release:floor", EDITOR_TESTS, inEditor(["floor"])),
      project("release:system", "test/release/*.test.ts", { setupFiles, fileParallelism: false }),
    ],
  },
});
