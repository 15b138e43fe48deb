// The worker thread's entry point.

import { parentPort, workerData } from "node:worker_threads";
import { thisHost } from "../engine/host";
import { serve } from "../worker/service";
import { featureCalls } from "./calls";
import { features } from "./features";

if (parentPort) void serve(parentPort, thisHost(features), workerData, featureCalls);
