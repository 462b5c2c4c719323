// Gemini CLI.
import { join } from "node:path";

import { DUMMY_KEY, type Cli } from "./cli.ts";
import { updateJson } from "./json-file.ts";

export const gemini: Cli = {
  name: "Gemini CLI",
  command: "gemini",
  program: "tests/clients/agent-clis/clis/gemini.sh",
  arguments: [],
  install({ home, modelUrl }) {
    updateJson(join(home, ".gemini/settings.json"), () => ({
      security: { auth: { selectedType: "gemini-api-key" } },
      model: { name: "gemini-2.5-pro" },
      general: { enableAutoUpdate: false },
      privacy: { usageStatisticsEnabled: false },
    }));
    return { GEMINI_API_KEY: DUMMY_KEY, GOOGLE_GEMINI_BASE_URL: modelUrl };
  },
  trust(home, folder) {
    updateJson(join(home, ".gemini/trustedFolders.json"), () => ({ [folder]: "TRUST_FOLDER" }));
  },
  settingsFiles: [".gemini/settings.json", ".gemini/trustedFolders.json"],
  screen: { ready: /Type your message/, working: /esc to cancel/ },
  bridgeTool: (tool) => `mcp_agent-bridge_${tool}`,
  writeFile: (path, line) => ({ tool: "write_file", input: { file_path: path, content: `${line}\n` } }),
  runCommand: (command) => ({ tool: "run_shell_command", input: { command } }),
};
