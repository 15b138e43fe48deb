// The calls that features answer in a worker.
import { alertCalls } from "../features/alerts/calls";
import { attentionCalls } from "../features/attention/calls";
import { breakdownCalls } from "../features/breakdown/calls";
import { changesCalls } from "../features/changes/calls";
import { connectCalls } from "../features/connect/calls";
import { hostCalls } from "../features/hosts/calls";
import { pageCalls } from "../features/page/calls";
import { searchCalls } from "../features/search/calls";
import { shellCommandCalls } from "../features/shell-command/calls";
import { usageCalls } from "../features/usage/calls";

/** Those that a worker on another host answers too. It raises no alert, and connects no agent. */
export const readingCalls = [breakdownCalls, changesCalls, pageCalls, searchCalls];

export const featureCalls = [
  ...readingCalls,
  alertCalls,
  attentionCalls,
  connectCalls,
  hostCalls,
  shellCommandCalls,
  usageCalls,
];
