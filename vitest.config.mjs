import { defineConfig } from "vitest/config";

const setupFiles = ["test/support/setup.ts"];

export default defineConfig({
  test: {
    // A limit only stops a hang: no test asserts how fast anything is.
    testTimeout: 120_000,
    hookTimeout: 300_000,
    expect: { poll: { timeout: 30_000, interval: 50 } },
    projects: [
      { extends: true, test: { name: "unit", setupFiles, include: ["test/{unit,cli,faults}/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "soak",
          setupFiles,
          include: ["test/faults/*.test.ts"],
          env: { SOAK: "25" },
          testTimeout: 3_600_000,
        },
      },
      {
        extends: true,
        test: {
          name: "editor",
          include: ["test/editor/*.test.ts"],
          globalSetup: "test/editor/prepare.ts",
          fileParallelism: false,
        },
      },
    ],
  },
});
