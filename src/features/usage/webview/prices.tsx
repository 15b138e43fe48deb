import { useRef, useState } from "preact/hooks";
import { largeCount } from "../../../model/usage-words";
import type { UserPrice } from "../types";
import { editor, type Page } from "./editor";

const RATES = { input: "Input", output: "Output", cacheRead: "Cache read", cacheWrite: "Cache write" };
const isRequired = (rate: string) => rate === "input" || rate === "output";

/** The editor's webviews cannot submit a form, so its button and Enter do that themselves. */
function PriceForm({ model }: { model: string }) {
  const form = useRef<HTMLFormElement>(null);
  function add() {
    if (!form.current?.reportValidity()) return;
    const given = [...new FormData(form.current)].filter(([, text]) => text !== "");
    const price: Partial<UserPrice> = Object.fromEntries(given.map(([rate, text]) => [rate, Number(text)]));
    void editor.addPrices({ [model]: price as UserPrice });
  }
  return (
    <form ref={form} aria-label={`Prices of ${model}`}>
      <b class="cut" title={model}>
        {model}
      </b>
      {Object.entries(RATES).map(([rate, name]) => (
        <input
          type="number"
          name={rate}
          min={0}
          step="any"
          required={isRequired(rate)}
          placeholder={name}
          aria-label={name}
          title={name}
          onKeyDown={({ key }) => key === "Enter" && add()}
        />
      ))}
      <button type="button" class="link" onClick={add}>
        Save
      </button>
    </form>
  );
}

/** Names the models that have no price, and takes one for each. */
export function Unpriced({ view: { unpricedModels, headline } }: Page) {
  const [isOpen, setOpen] = useState(false);
  if (unpricedModels.length === 0) return null;
  return (
    <div class="note">
      No price for {unpricedModels.join(", ")}, so the costs leave out {largeCount(headline.unpricedTokens)} tokens.{" "}
      <button type="button" class="link" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        Add prices
      </button>
      {isOpen && (
        <>
          {unpricedModels.map((model) => (
            <PriceForm key={model} model={model} />
          ))}
          <p class="quiet">
            Dollars per million tokens. A cache price that is left empty is the input's. They are saved in the setting
            contextRing.prices.
          </p>
        </>
      )}
    </div>
  );
}
