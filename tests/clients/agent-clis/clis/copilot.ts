// GitHub Copilot CLI.
import { DUMMY_KEY, type WorkerCli } from "./cli.ts";

export const copilot: WorkerCli = {
  name: "Copilot CLI",
  command: "copilot",
  program: "tests/clients/release/node_modules/.bin/copilot",
  install: ({ modelUrl }) => ({
    COPILOT_OFFLINE: "true",
    COPILOT_PROVIDER_BASE_URL: `${modelUrl}/v1`,
    COPILOT_PROVIDER_API_KEY: DUMMY_KEY,
    COPILOT_MODEL: "scripted",
  }),
  bridgeTool: (tool) => `agent-bridge-${tool}`,
  writeFile: (path, line) => ({ tool: "create", input: { path, file_text: `${line}\n` } }),
  runCommand: (command) => ({ tool: "bash", input: { command, description: "Something harmless" } }),
};
