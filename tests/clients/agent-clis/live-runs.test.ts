// Live runs on the CLIs that every run of the tests covers. The others are in `../release`.
import { claude } from "./clis/claude.ts";
import { codex } from "./clis/codex.ts";
import { gemini } from "./clis/gemini.ts";
import { opencode } from "./clis/opencode.ts";
import { testLiveRun } from "./live-run.ts";

testLiveRun(claude, { steersMidTurn: true, countsEveryRequest: true });
testLiveRun(codex, { steersMidTurn: true, countsEveryRequest: true });
testLiveRun(gemini, { steersMidTurn: false, countsEveryRequest: false });
testLiveRun(opencode, {
  steersMidTurn: true,
  countsEveryRequest: false,
  read: (filePath) => ({ tool: "read", input: { filePath } }),
});
