// Records the events that node:test gives its reporters, in the process that runs the tests of a file.
"use strict";

const EventEmitter = require("events");
const { openRecord, quietly } = require("./record.cjs");

const script = process.argv[1];
const isTestFile = Boolean(process.env.NODE_TEST_CONTEXT); // started by `node --test`

// Notes the results from a stream of events, and calls `onEnd` when the last test has ended.
function listen(stream, record, onEnd) {
  const titles = [];
  const on = (type, handle) => EventEmitter.prototype.on.call(stream, type, (data) => quietly(() => handle(data)));
  const add = (data, outcome) => {
    const error = data.details?.error;
    const isExcused = [data.skip, data.todo].some((flag) => flag !== undefined && flag !== false);
    const state = isExcused ? "skipped" : outcome;
    if (data.details?.type === "suite" && (state === "passed" || error?.failureType === "subtestsFailed")) return;
    const file = isTestFile ? script : (data.file ?? script);
    record.add(file, data.name === file ? [] : [...titles.slice(0, data.nesting), data.name], state, error?.message);
  };
  on("test:start", ({ nesting, name }) => titles.splice(nesting, Infinity, name));
  on("test:pass", (data) => add(data, "passed"));
  on("test:fail", (data) => add(data, "failed"));
  on("test:plan", ({ nesting }) => nesting === 0 && onEnd());
}

exports.attach = () => {
  if (process.execArgv.includes("--test") && !isTestFile) return; // the processes that it starts report
  let record, crash;
  let [hasTests, hasEnded] = [false, false];

  function open() {
    record = openRecord("node");
    if (!record) return;
    record.save(false);
    process.on("uncaughtExceptionMonitor", (error) => quietly(() => (crash = String(error?.stack ?? error))));
    process.on("exit", (code) => {
      const hasFailed = Boolean(code || process.exitCode);
      if (hasFailed && !record.tests.some(({ state }) => state === "failed")) record.add(script, [], "failed", crash);
      else if (!hasTests) record.add(script, [], "passed"); // Node counts a plain script as one test
      record.save(hasEnded || !hasTests);
    });
  }

  if (isTestFile) open();
  // Node hands the stream only to reporters named by flags, so it is noticed as it is made.
  const { init } = EventEmitter;
  EventEmitter.init = function (...args) {
    const result = init.apply(this, args);
    quietly(() => {
      if (hasTests || this.constructor.name !== "TestsStream") return;
      if (!record) open();
      hasTests = Boolean(record);
      if (record) listen(this, record, () => (hasEnded = true));
    });
    return result;
  };
};
