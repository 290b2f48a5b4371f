// Writes the record of one start of a runner, and hides the reporting from whatever its tests start.
"use strict";

// Taken now, because a test may replace them.
const { readFileSync, writeFileSync } = require("fs");
const { stringify } = JSON;
const folder = require("path").join(__dirname, "..", "..");
const MAX_MESSAGE = 2000;

let isOpen = false;

// Calls `action`, whose errors must not reach the check.
function quietly(action) {
  try {
    action();
  } catch {}
}

// Takes out of the environment what the collector added, and returns the former values.
function removeAdditions() {
  const former = {};
  quietly(() => {
    for (const [name, [ours, separator]] of Object.entries(JSON.parse(readFileSync(`${folder}/added.json`)))) {
      if (!process.env[name]?.includes(ours)) continue;
      former[name] = process.env[name];
      const own = former[name].replace(ours + separator, "").replace(separator + ours, "").replace(ours, "");
      if (own) process.env[name] = own;
      else delete process.env[name];
    }
  });
  return former;
}

// Returns a new record, or null if this process is running tests already, so that the run is a test's own.
function openRecord(runner) {
  if (isOpen) return null;
  isOpen = true;
  const former = removeAdditions();
  const path = `${folder}/records/${runner}-${process.pid}-${process.hrtime.bigint()}.json`;
  const tests = [];
  const wellFormed = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);
  return {
    tests,
    // `titles` go from the outermost suite to the test, and are empty for the file as a whole.
    add(file, titles, state, message) {
      const [title, name] = [titles.join(" > "), titles.at(-1) ?? ""];
      const plain = String(message ?? "").replace(/\x1b\[[0-9;]*m/g, "");
      tests.push({ file: file ?? null, title, name, state, message: plain.slice(0, MAX_MESSAGE) });
    },
    save(complete) {
      quietly(() => writeFileSync(path, stringify({ runner, complete, tests }, wellFormed)));
    },
    close() {
      isOpen = false;
      Object.assign(process.env, former);
    },
  };
}

module.exports = { openRecord, quietly };
