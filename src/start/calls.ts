// The calls that features answer in the editor's worker.
import { attentionCalls } from "../features/attention/calls";
import { pageCalls } from "../features/page/calls";
import { searchCalls } from "../features/search/calls";
import { statusLineCalls } from "../features/status-line/calls";
import { usageCalls } from "../features/usage/calls";

export const featureCalls = [attentionCalls, pageCalls, searchCalls, statusLineCalls, usageCalls];
