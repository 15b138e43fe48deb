// The worker's entry point: a thread of the editor's, or a process on another host.

import { parentPort, workerData } from "node:worker_threads";
import { thisHost } from "../engine/host";
import { serve } from "../worker/service";
import { featureCalls, readingCalls } from "./calls";
import { features } from "./features";

if (parentPort) void serve(parentPort, thisHost(features), workerData, featureCalls);
else
  void import("../features/hosts/far/serve").then(({ serveOverStreams }) =>
    serveOverStreams(thisHost(features), readingCalls),
  );
