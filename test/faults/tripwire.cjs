// Preloaded into the CLI. It sends the process FAULT_SIGNAL just before FAULT_STEP: a count of changes to the disk, or a call's name.
const fs = require("node:fs");

const { FAULT_STEP, FAULT_SIGNAL } = process.env;
let steps = 0;

for (const name of ["mkdir", "rm", "writeFile", "rename"]) {
  const original = fs.promises[name];
  fs.promises[name] = (...args) => {
    if ([String(++steps), name].includes(FAULT_STEP)) {
      fs.writeSync(2, "tripped\n");
      process.kill(process.pid, FAULT_SIGNAL);
    }
    return original(...args);
  };
}
