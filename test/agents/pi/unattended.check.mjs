import { checkUnattended } from "../unattended.mjs";
import { startPi } from "./rig.mjs";

checkUnattended("Pi", startPi, { ready: /%\/200k/, script: "[hold]", job: ["-p", "Fail [in=21000] [fail]"] });
