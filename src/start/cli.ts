// The entry point of the `context-ring` command.

import { runProgram } from "../cli/program";
import { alertCommands } from "../features/alerts/cli";
import { attentionCommands } from "../features/attention/cli";
import { breakdownCommands } from "../features/breakdown/cli";
import { changesCommands } from "../features/changes/cli";
import { connectCommands } from "../features/connect/cli";
import { pageCommands } from "../features/page/cli";
import { searchCommands } from "../features/search/cli";
import { statusCommands } from "../features/status/cli";
import { topCommands } from "../features/top/cli";
import { usageCommands } from "../features/usage/cli";
import { features } from "./features";

runProgram(features, [
  topCommands,
  attentionCommands,
  statusCommands,
  alertCommands,
  usageCommands,
  breakdownCommands,
  pageCommands,
  searchCommands,
  changesCommands,
  connectCommands,
]);
