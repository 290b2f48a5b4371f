// Loaded into each Node process of a check by NODE_OPTIONS. Flags for reporters would replace the project's own, and
// would stop a Node that does not know them, so each runner is watched from inside.
"use strict";

for (const runner of ["./jest.cjs", "./vitest.cjs", "./node_test.cjs"]) {
  try {
    if (require("worker_threads").isMainThread) require(runner).attach();
  } catch {
    // This runner gives no report.
  }
}
