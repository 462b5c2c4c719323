// Live runs on the CLIs that only `scripts/check-release` installs.
import { copilot } from "../agent-clis/clis/copilot.ts";
import { qwen } from "../agent-clis/clis/qwen.ts";
import { testLiveRun } from "../agent-clis/live-run.ts";

testLiveRun(qwen, {
  steersMidTurn: false,
  countsEveryRequest: true,
  read: (path) => ({ tool: "read_file", input: { file_path: path } }),
});
testLiveRun(copilot, {
  steersMidTurn: false,
  countsEveryRequest: false,
  read: (path) => ({ tool: "view", input: { path } }),
});
