const path = require("node:path");
const Mocha = require("mocha");

exports.run = () =>
  new Promise((resolve, reject) => {
    const mocha = new Mocha({
      timeout: 60_000,
      reporter: "json",
      reporterOption: { output: process.env.SUITE_RESULTS },
    });
    mocha.addFile(path.join(__dirname, "..", "suite.cjs"));
    mocha.run((failures) => (failures > 0 ? reject(new Error(`${failures} failed`)) : resolve()));
  });
