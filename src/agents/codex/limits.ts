import type { FigureEvent } from "../../model/events";
import type { LimitReport } from "../../model/facts";
import { label } from "../../model/text";
import { fromEpochSeconds } from "../../model/time";
import { asCount, asFields, asText, type Fields } from "../shared/fields";

const PLAN_BUCKET = "codex";

/** By its length, since `primary` can be the weekly one. */
function windowName(minutes: number): string {
  if (minutes === 0) return "plan";
  if (minutes % (24 * 60) === 0) return `${minutes / (24 * 60)}-day`;
  return minutes % 60 === 0 ? `${minutes / 60}-hour` : `${minutes}-minute`;
}

/** Undefined if the response brought no limits. A model with a bucket of its own reports that one instead of the plan's. */
export function limitsIn(report: Fields, at: number): FigureEvent | undefined {
  const bucket = asText(report["limit_id"]) ?? PLAN_BUCKET;
  const prefix = bucket === PLAN_BUCKET ? "" : `${label(asText(report["limit_name"]) ?? bucket)} `;
  const limits: LimitReport[] = [];
  for (const limit of [asFields(report["primary"]), asFields(report["secondary"])]) {
    const usedPercent = limit?.["used_percent"];
    if (!limit || typeof usedPercent !== "number" || usedPercent < 0) continue;
    const name = prefix + windowName(asCount(limit["window_minutes"]));
    limits.push({ name, usedPercent, resetsAt: fromEpochSeconds(limit["resets_at"]), reportedAt: at });
  }
  // A bucket of which nothing is used says nothing, and Codex reports one for models that the user never ran.
  const isOfInterest = limits.some(({ usedPercent }) => bucket === PLAN_BUCKET || usedPercent > 0);
  return limits.length > 0 ? { type: "limits", bucket, limits: isOfInterest ? limits : [] } : undefined;
}
