// Moves each test file into a network namespace of its own, which has only loopback. Agent CLIs then cannot
// reach their vendors, and files that run side by side can each have a hub on the default port.
// `node --import` loads this module before the test file.
import assert from "node:assert/strict";

import { installed } from "./programs.ts";

const isTestFile = process.env.NODE_TEST_CONTEXT !== undefined;
const hasMoved = process.env.BRIDGE_TEST_OWN_NETWORK !== undefined;

if (isTestFile && !hasMoved) {
  assert.ok(process.execve !== undefined, "These tests need Linux.");
  const loopbackOnly = installed("scripts/loopback-only");
  const thisCommand = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  process.execve(loopbackOnly, [loopbackOnly, ...thisCommand], {
    ...process.env,
    BRIDGE_TEST_OWN_NETWORK: "1",
  });
}
