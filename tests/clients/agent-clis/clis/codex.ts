// Codex. With a model name that it does not know, it offers MCP tools as plain functions.
import { appendFileSync, existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { machine } from "node:os";
import { join } from "node:path";

import { z } from "zod";

import { installed } from "../../rig/programs.ts";
import { DUMMY_KEY, type Cli } from "./cli.ts";

const PidFile = z.object({ pid: z.number().int().min(2) });

export const codex: Cli = {
  name: "Codex",
  command: "codex",
  program: "tests/clients/node_modules/.bin/codex",
  arguments: [],
  install({ home, modelUrl }) {
    linkDaemon(home);
    const config = [
      'model = "scripted"',
      'model_provider = "scripted"',
      "check_for_update_on_startup = false",
      // Offline, each `codex exec` would otherwise take 5 s longer.
      "analytics.enabled = false",
      // Codex would write this at its first start, and a test checks that the file stays unchanged.
      "tui.screen_reader_detection_done = true",
      "[model_providers.scripted]",
      'name = "scripted"',
      `base_url = "${modelUrl}/v1"`,
      'env_key = "SCRIPTED_MODEL_KEY"',
      'wire_api = "responses"',
    ];
    writeFileSync(join(home, ".codex/config.toml"), `${config.join("\n")}\n`);
    return { SCRIPTED_MODEL_KEY: DUMMY_KEY };
  },
  trust(home, folder) {
    appendFileSync(join(home, ".codex/config.toml"), `\n[projects."${folder}"]\ntrust_level = "trusted"\n`);
  },
  settingsFiles: [".codex/config.toml", ".codex/hooks.json"],
  daemons: (home) =>
    ["daemon-updater.pid", "daemon.pid"]
      .map((file) => join(home, ".codex/app-server-daemon", file))
      .filter((path) => existsSync(path))
      .map((path) => PidFile.parse(JSON.parse(readFileSync(path, "utf8"))).pid),
  screen: { ready: /scripted default/, working: /esc to interrupt/, trustHooks: "Trust all and continue" },
  bridgeTool: (tool) => `mcp__agent_bridge.${tool}`,
  writeFile(path, line) {
    const patch = ["*** Begin Patch", `*** Add File: ${path}`, `+${line}`, "*** End Patch"].join("\n");
    return { tool: "exec_command", input: { cmd: `apply_patch <<'EOF'\n${patch}\nEOF` } };
  },
  runCommand: (cmd) => ({
    tool: "exec_command",
    input: { cmd, sandbox_permissions: "require_escalated", justification: "May I?" },
  }),
};

/** Without this link, Codex copies all 400 MB of itself into each new home before it starts its daemon. */
function linkDaemon(home: string): void {
  const vendor = `tests/clients/node_modules/@openai/codex-linux-${process.arch}/vendor`;
  const packages = join(home, ".codex/packages/app-server-daemon");
  mkdirSync(packages, { recursive: true });
  symlinkSync(installed(`${vendor}/${machine()}-unknown-linux-musl`), join(packages, "current"));
}
