// The calls that features answer in the editor's worker.
import { alertCalls } from "../features/alerts/calls";
import { attentionCalls } from "../features/attention/calls";
import { changesCalls } from "../features/changes/calls";
import { connectCalls } from "../features/connect/calls";
import { pageCalls } from "../features/page/calls";
import { searchCalls } from "../features/search/calls";
import { usageCalls } from "../features/usage/calls";

export const featureCalls = [
  alertCalls,
  attentionCalls,
  changesCalls,
  pageCalls,
  searchCalls,
  connectCalls,
  usageCalls,
];
