// The worker thread's entry point.
import { parentPort, workerData } from "node:worker_threads";
import { thisHost } from "../engine/host";
import { features } from "../features";
import { serve } from "./service";

if (parentPort) void serve(parentPort, thisHost(features), workerData);
