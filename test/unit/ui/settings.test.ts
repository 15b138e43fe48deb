import { expect, it } from "vitest";
import { contributes } from "../../../package.json";
import { parseSettings } from "../../../src/model/settings";

const [asText, asNumber] =
  contributes.configuration.properties["contextRing.contextWindows"].additionalProperties.anyOf;
const manifestAccepts = (value) =>
  typeof value === "string" ? new RegExp(asText.pattern).test(value) : value >= asNumber.minimum;

it.each([
  [200_000, 200_000],
  ["256k", 256_000],
  [" 256 K ", 256_000],
  ["1M", 1_000_000],
  ["1.05m", 1_050_000],
  ["262,144", 262_144],
  ["200000", 200_000],
])("reads a window of %j, as does the manifest", (written, tokens) => {
  expect(parseSettings({ contextWindows: { m: written } })).toMatchObject({
    settings: { contextWindows: { m: tokens } },
    problems: [],
  });
  expect(manifestAccepts(written)).toBe(true);
});

it.each([
  [256, '256 is too few tokens for a window. Did you mean "256k"?'],
  ["256", '256 is too few tokens for a window. Did you mean "256k"?'],
  [1, '1 is too few tokens for a window. Did you mean "1M"?'],
  ...["big", "1,5M", "256.000", 0, -5, 1.5, null].map((value) => [
    value,
    `${JSON.stringify(value)} is not a number of tokens, such as 200000, "256k" or "1M".`,
  ]),
])("leaves out a window of %j and applies the others", (written, why) => {
  const { settings, problems } = parseSettings({ contextWindows: { good: "1M", "glm-5.2": written } });
  expect(settings.contextWindows).toEqual({ good: 1_000_000 });
  expect(problems.map(({ message }) => message)).toEqual([
    `The setting "contextWindows" is invalid for "glm-5.2": ${why}`,
  ]);
  expect(manifestAccepts(written)).toBe(false);
});

it("leaves out only the bad entries of a list", () => {
  const { settings, problems } = parseSettings({ "codex.dirs": ["here", "~/a", 7, "/b"], protected: [{}, "audit"] });
  expect(settings).toMatchObject({ "codex.dirs": ["~/a", "/b"], protected: ["audit"] });
  expect(problems.map(({ fix }) => fix)).toEqual(Array(3).fill("Correct that entry. The others still apply."));
  expect(problems[0].message).toContain('"here" is not a folder\'s absolute path');
});

it.each([
  ["follow", "no", '"no" is not true or false'],
  ["stall.jobMinutes", 0, "0 is not more than 0"],
  ["stale.graceSeconds", "10s", '"10s" is not a number'],
  ["claude.dirs", "~/a", '"~/a" is not a list in square brackets'],
  ["contextWindows", [1], '[1] is not of the form {"model id": "256k"}'],
])("gives %s its default when it is %j, and says why", (key, value, why) => {
  expect(parseSettings({ [key]: value })).toMatchObject({
    settings: parseSettings({}).settings,
    problems: [{ message: `The setting "${key}" is invalid: ${why}.` }],
  });
});

it("reads a number in quotes as that number", () => {
  expect(parseSettings({ prices: { m: { input: "3", output: " .5" } }, "stall.jobMinutes": "10" })).toMatchObject({
    settings: { prices: { m: { input: 3, output: 0.5 } }, "stall.jobMinutes": 10 },
    problems: [],
  });
});

it.each(["", "3,75", "$3", "-1"])("makes a problem of the price %j", (input) => {
  expect(parseSettings({ prices: { m: { input, output: 1 } } }).problems).toMatchObject([
    { message: `The setting "prices" is invalid for "m": "${input}" is not a number.` },
  ]);
});
