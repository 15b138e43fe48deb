// Four fifths of the price library is resellers' lists and descriptions, which a look-up by model id never reaches.
import fs from "node:fs";
import { waitForUpdate } from "@pydantic/genai-prices";

/** The library's first statement. */
const DATA = /^(const \w+ = )\[\n.*?\n\]/s;

/** An esbuild plugin. A unit test holds the trimmed table to the same answers as the whole. */
export const trimPrices = {
  name: "trim-prices",
  setup(bundler) {
    bundler.onLoad({ filter: /genai-prices[\\/]dist[\\/]index\.js$/ }, async ({ path }) => {
      const source = fs.readFileSync(path, "utf8");
      if (!DATA.test(source)) throw new Error("The price library no longer begins with its data.");
      // Despite its name, this gives the bundled data, and makes no request.
      const makers = (await waitForUpdate()).filter(({ model_match }) => model_match);
      const trimmed = makers.map(({ id, model_match, fallback_model_providers, models }) => ({
        id,
        model_match,
        fallback_model_providers,
        models: models.map(({ id, match, prices, price_variants }) => ({
          id,
          match,
          prices,
          price_variants: price_variants?.filter(({ when }) => when.service_tier),
        })),
      }));
      const data = `JSON.parse(${JSON.stringify(JSON.stringify(trimmed))})`;
      return { contents: source.replace(DATA, (_, declaration) => declaration + data) };
    });
  },
};
