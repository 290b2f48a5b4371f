// Records the results of Jest's `runCLI`, through which its command and the tools that wrap it run tests.
"use strict";

const Module = require("module");
const { openRecord, quietly } = require("./record.cjs");

function addFile(record, { testFilePath, testResults, testExecError, failureMessage }) {
  if (testExecError) record.add(testFilePath, [], "failed", failureMessage ?? testExecError.message);
  for (const { ancestorTitles, title, status, failing, failureMessages } of testResults) {
    const state = status === "failed" ? "failed" : status === "passed" && !failing ? "passed" : "skipped";
    record.add(testFilePath, [...ancestorTitles, title], state, failureMessages.join("\n"));
  }
}

function recording(runCLI) {
  return async (...args) => {
    const record = openRecord("jest");
    if (!record) return runCLI(...args);
    try {
      // Nothing is saved before this, because Jest also exits from here when it has no tests to run.
      const outcome = await runCLI(...args);
      quietly(() => {
        for (const file of outcome.results.testResults) addFile(record, file);
        record.save(!outcome.results.wasInterrupted);
      });
      return outcome;
    } finally {
      record.close();
    }
  };
}

exports.attach = () => {
  const original = Module.prototype.require;
  Module.prototype.require = function (name) {
    const loaded = original.apply(this, arguments);
    if (name !== "@jest/core" || typeof loaded?.runCLI !== "function") return loaded;
    const runCLI = { value: recording(loaded.runCLI), enumerable: true };
    return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(loaded), runCLI });
  };
};
