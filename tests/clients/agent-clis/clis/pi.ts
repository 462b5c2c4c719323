// pi. It speaks Anthropic's format to the scripted model.
import { join } from "node:path";

import { DUMMY_KEY, type Cli } from "./cli.ts";
import { updateJson } from "./json-file.ts";

export const pi: Cli = {
  name: "pi",
  command: "pi",
  program: "tests/clients/node_modules/.bin/pi",
  arguments: [],
  install({ home, modelUrl }) {
    const models = [{ id: "scripted" }];
    updateJson(join(home, ".pi/agent/models.json"), () => ({
      providers: { scripted: { baseUrl: modelUrl, api: "anthropic-messages", apiKey: DUMMY_KEY, models } },
    }));
    updateJson(join(home, ".pi/agent/settings.json"), () => ({
      defaultProvider: "scripted",
      defaultModel: "scripted",
      // pi would write this at its first start, and a test checks that the file stays unchanged.
      lastChangelogVersion: "1.10.0",
    }));
    return { PI_OFFLINE: "1" };
  },
  // pi asks for trust only in a folder that has settings of its own.
  trust: () => undefined,
  settingsFiles: [".pi/agent/settings.json", ".pi/agent/mcp.json"],
  screen: { ready: /scripted/, working: /Working/ },
  bridgeTool: (tool) => `mcp__agent_bridge__${tool}`,
  writeFile: (path, line) => ({ tool: "write", input: { path, content: `${line}\n` } }),
  runCommand: (command) => ({ tool: "bash", input: { command } }),
};
