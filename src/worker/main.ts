// The worker thread's entry point.
import { parentPort, workerData } from "node:worker_threads";
import { thisHost } from "../engine/host";
import { serve } from "./service";

if (parentPort) void serve(parentPort, thisHost(), workerData);
