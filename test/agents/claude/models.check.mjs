import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { claudeFor } from "./rig.mjs";

/** Each sends every request to the mock, and looks for no cloud credentials. */
const PROVIDERS = {
  Bedrock: (url) => ({
    CLAUDE_CODE_USE_BEDROCK: "1",
    CLAUDE_CODE_SKIP_BEDROCK_AUTH: "1",
    ANTHROPIC_BEDROCK_BASE_URL: url,
    AWS_ENDPOINT_URL: url,
    AWS_EC2_METADATA_DISABLED: "true",
    AWS_REGION: "us-east-1",
  }),
  Vertex: (url) => ({
    CLAUDE_CODE_USE_VERTEX: "1",
    CLAUDE_CODE_SKIP_VERTEX_AUTH: "1",
    ANTHROPIC_VERTEX_BASE_URL: url,
    ANTHROPIC_VERTEX_PROJECT_ID: "made-up",
    METADATA_SERVER_DETECTION: "none",
    CLOUD_ML_REGION: "us-east5",
  }),
  Foundry: (url) => ({
    CLAUDE_CODE_USE_FOUNDRY: "1",
    CLAUDE_CODE_SKIP_FOUNDRY_AUTH: "1",
    ANTHROPIC_FOUNDRY_BASE_URL: url,
    ANTHROPIC_FOUNDRY_API_KEY: "made-up",
  }),
};

describe("Claude Code's window and trigger are those of our model table", () => {
  for (const [model, window] of [
    ["claude-mythos-5", 400_000],
    ["claude-mythos-5-1", 400_000],
    ["claude-mythos-5-2", 400_000],
    ["claude-mythos-preview", 1_000_000],
  ]) {
    it(`for ${model}`, async (test) => {
      const rig = await claudeFor(test);
      assert.equal(await rig.expectSameWindow({ model }), window);
    });
  }

  for (const [provider, model] of [
    ["Bedrock", "us.anthropic.claude-opus-4-8"],
    ["Vertex", "claude-opus-4-8"],
    ["Foundry", "claude-opus-4-8"],
  ]) {
    it(`for ${model} on ${provider}`, async (test) => {
      const rig = await claudeFor(test);
      Object.assign(rig.variables, PROVIDERS[provider](rig.api.url));
      assert.equal(await rig.expectSameWindow({ model }), 400_000);
    });
  }
});
