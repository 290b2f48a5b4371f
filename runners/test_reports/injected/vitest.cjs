// Records what Vitest knows of its tests when `Vitest.start` ends.
"use strict";

const fs = require("fs");
const path = require("path");
const { pathToFileURL } = require("url");
const { openRecord, quietly } = require("./record.cjs");

function addTask(record, file, task, titles) {
  const { state, errors = [] } = task.result ?? {};
  const message = errors.map((error) => error.message).join("\n");
  if (task.tasks) {
    if (errors.length) record.add(file, titles, "failed", message);
    for (const child of task.tasks) addTask(record, file, child, [...titles, child.name]);
  } else if (state === "fail") {
    record.add(file, titles, "failed", message);
  } else if (state === "pass") {
    record.add(file, titles, task.fails ? "skipped" : "passed");
  } else if (["skip", "todo"].includes(state ?? task.mode)) {
    record.add(file, titles, "skipped");
  }
}

function wrapStart(Vitest) {
  const { start } = Vitest.prototype;
  Vitest.prototype.start = async function (...args) {
    const record = openRecord("vitest");
    if (!record) return start.apply(this, args);
    try {
      const outcome = await start.apply(this, args);
      quietly(() => {
        for (const file of this.state.getFiles()) addTask(record, file.filepath, file, []);
        record.save(true);
      });
      return outcome;
    } finally {
      record.close();
    }
  };
}

exports.attach = () => {
  if (!/^vitest(\.mjs)?$/.test(path.basename(process.argv[1] ?? ""))) return;
  // Vitest 3 and 4 export the class only as a type, so it is looked for in the bundle. Others give no report.
  const folder = path.join(path.dirname(fs.realpathSync(process.argv[1])), "dist", "chunks");
  for (const name of fs.readdirSync(folder).filter((each) => /^cli-api\..*\.js$/.test(each))) {
    import(pathToFileURL(path.join(folder, name)).href)
      .then((bundle) => wrapStart(Object.values(bundle).find((each) => each?.name === "Vitest")))
      .catch(() => {});
  }
};
