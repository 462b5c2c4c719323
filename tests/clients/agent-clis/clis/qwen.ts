// Qwen Code.
import { join } from "node:path";

import { DUMMY_KEY, type WorkerCli } from "./cli.ts";
import { updateJson } from "./json-file.ts";

export const qwen: WorkerCli = {
  name: "Qwen Code",
  command: "qwen",
  program: "tests/clients/release/node_modules/.bin/qwen",
  install({ home, modelUrl }) {
    updateJson(join(home, ".qwen/settings.json"), () => ({
      security: { auth: { selectedType: "openai" } },
      general: { enableAutoUpdate: false },
      // The requests of these two repeat the conversation, and would be taken for a turn's.
      ui: { enableFollowupSuggestions: false },
      memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
      privacy: { usageStatisticsEnabled: false },
    }));
    return { OPENAI_BASE_URL: `${modelUrl}/v1`, OPENAI_API_KEY: DUMMY_KEY, OPENAI_MODEL: "scripted" };
  },
  bridgeTool: (tool) => `mcp__agent-bridge__${tool}`,
  writeFile: (path, line) => ({ tool: "write_file", input: { file_path: path, content: `${line}\n` } }),
  runCommand: (command) => ({
    tool: "run_shell_command",
    input: { command, description: "Something harmless" },
  }),
};
