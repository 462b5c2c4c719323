// OpenCode.
import { join } from "node:path";

import { DUMMY_KEY, type WorkerCli } from "./cli.ts";
import { updateJson } from "./json-file.ts";

export const opencode: WorkerCli = {
  name: "OpenCode",
  command: "opencode",
  // The native program. npm links it only in an install script, and those are off.
  program: `tests/clients/node_modules/opencode-linux-${process.arch}/bin/opencode`,
  install({ home, modelUrl }) {
    const options = { baseURL: `${modelUrl}/v1`, apiKey: DUMMY_KEY };
    const models = { usual: {}, "chosen-model": {} };
    updateJson(join(home, ".config/opencode/opencode.json"), () => ({
      model: "scripted/usual",
      provider: { scripted: { npm: "@ai-sdk/openai-compatible", options, models } },
    }));
    return { OPENCODE_DISABLE_MODELS_FETCH: "1", OPENCODE_DISABLE_AUTOUPDATE: "1" };
  },
  bridgeTool: (tool) => `agent-bridge_${tool}`,
  writeFile: (path, line) => ({ tool: "write", input: { filePath: path, content: `${line}\n` } }),
  runCommand: (command) => ({ tool: "bash", input: { command, description: "Something harmless" } }),
};
