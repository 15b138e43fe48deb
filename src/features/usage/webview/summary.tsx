// The figures above and below the chart.
import type { ComponentChildren } from "preact";
import { costCell, largeCount } from "../../../model/usage-words";
import { fullCount } from "../../../model/words";
import { limitTimes, paceText } from "../limit-words";
import { type LimitView, tokenSum } from "../types";
import type { Headline } from "../view-types";
import type { Page } from "./editor";
import { spanText } from "./parts";

const NEARLY_FULL = 90;

/** `amount` is null where a figure is incomplete, and a change in percent would mislead. */
const FIGURES: Record<string, (headline: Headline) => { text: string; amount: number | null }> = {
  Cost: ({ usd, unpricedTokens }) => ({
    text: usd === null && unpricedTokens === 0 ? "–" : costCell({ usd, unpricedTokens }),
    amount: unpricedTokens > 0 ? null : (usd ?? 0),
  }),
  Tokens: ({ tokens }) => ({ text: largeCount(tokenSum(tokens)), amount: tokenSum(tokens) }),
  Replies: ({ replies }) => ({ text: fullCount(replies), amount: replies }),
  Sessions: ({ sessions }) => ({ text: fullCount(sessions), amount: sessions }),
};

function changeText(now: number | null, before: number | null): string | null {
  if (now === null || !before) return null;
  const percent = Math.round((100 * now) / before - 100);
  return percent === 0 ? null : `${percent > 0 ? "↑" : "↓"} ${fullCount(Math.abs(percent))}%`;
}

const Figure = ({ name, value, children }: { name: string; value: string; children: ComponentChildren }) => (
  <fieldset class="figure" aria-label={name}>
    <span class="quiet">{name}</span>
    <strong>{value}</strong>
    <span class="quiet">{children}</span>
  </fieldset>
);

export const Headlines = ({ view: { headline, before, today } }: Page) => (
  <section class="card" aria-label="Totals">
    <header>
      <h2>{spanText(headline, today)}</h2>
      {before && <span class="quiet">Compared with {spanText(before, today)}</span>}
    </header>
    <div class="figures">
      {Object.entries(FIGURES).map(([name, figureOf]) => {
        const [now, then] = [figureOf(headline), before?.replies ? figureOf(before) : undefined];
        const change = then && changeText(now.amount, then.amount);
        return (
          <Figure name={name} value={now.text}>
            {change ? (
              <>
                <b>{change}</b> from {then.text}
              </>
            ) : (
              before && `${then?.text ?? "None"} before`
            )}
          </Figure>
        );
      })}
    </div>
  </section>
);

export function CacheCard({ view: { cache, headline } }: Page) {
  const { input, cacheRead, cacheWrite } = headline.tokens;
  const money = (usd: number) => costCell({ usd, unpricedTokens: headline.unpricedTokens });
  const hasExpired = cache.expiredTokens > 0;
  return (
    <section class="card">
      <h2>Prompt cache</h2>
      <div class="figures">
        <Figure name="Saved" value={money(cache.savedUsd)}>
          {cacheRead && Math.floor((100 * cacheRead) / (input + cacheRead + cacheWrite))}% of input was read from it
        </Figure>
        <Figure name="Lost to expiry" value={hasExpired ? money(cache.expiredUsd) : "–"}>
          {hasExpired ? `${largeCount(cache.expiredTokens)} tokens written again` : "None seen (Claude Code only)"}
        </Figure>
      </div>
    </section>
  );
}

function Limit({ limit, namesHome }: { limit: LimitView; namesHome: boolean }) {
  const { agentName, home, name, usedPercent, pace } = limit;
  const title = `${agentName}${namesHome ? ` (${home.split(/[\\/]/).at(-1)})` : ""} · ${name}`;
  const percent = Math.round(usedPercent);
  return (
    <div class={pace?.fullAt || percent >= NEARLY_FULL ? "limit nearly-full" : "limit"}>
      <header title={home}>
        <h2>{title}</h2>
        <b>{percent}%</b>
      </header>
      <progress aria-label={title} max={100} value={percent} />
      <div class="quiet">{limitTimes(limit, Date.now())}</div>
      <div>{paceText(limit, Date.now())}</div>
    </div>
  );
}

export function Limits({ view: { limits } }: Page) {
  const hasTwin = ({ agent, home }: LimitView) => limits.some((other) => other.agent === agent && other.home !== home);
  if (limits.length === 0) return null;
  return (
    <section class="card limits" aria-label="Plan limits">
      {limits.map((limit) => (
        <Limit limit={limit} namesHome={hasTwin(limit)} />
      ))}
    </section>
  );
}
