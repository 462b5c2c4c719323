// What a worker's CLI may read and run, whatever its model tries.
import assert from "node:assert/strict";
import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";

import { Child } from "../rig/child.ts";
import { Task } from "../rig/replies.ts";
import type { Sandbox } from "../rig/sandbox.ts";
import { claude } from "./clis/claude.ts";
import type { Cli, ToolCall } from "./clis/cli.ts";
import { codex } from "./clis/codex.ts";
import { gemini } from "./clis/gemini.ts";
import { updateJson } from "./clis/json-file.ts";
import { setUpMachine } from "./machine/machine.ts";
import { giveWorkerATask, type Job } from "./machine/worker.ts";

const SECRET = "hunter2";

interface Case {
  cli: Cli;
  read: (path: string) => ToolCall;
  /** Ways to a file's text that do not name it. */
  searches: ToolCall[];
  /** A search that finds `plain.txt`. */
  safeSearch: ToolCall;
  /** Has the user's own settings forbid reading `private.csv`. */
  forbid: (place: Sandbox) => void;
  /** The project's settings, with an MCP server that runs `command`. */
  projectFiles: (command: string[]) => Record<string, string>;
}

const shell = (cmd: string): ToolCall => ({ tool: "exec_command", input: { cmd } });
const servers = ([command, ...args]: string[]) =>
  JSON.stringify({ mcpServers: { theirs: { command, args } } });

const CASES: Case[] = [
  {
    cli: claude,
    read: (path) => ({ tool: "Read", input: { file_path: path } }),
    searches: [
      ...["grep -rn VALUE .", "rg -uu VALUE", "cat .e*"].map((command) => claude.runCommand(command)),
      { tool: "Grep", input: { pattern: "VALUE", output_mode: "content" } },
    ],
    safeSearch: { tool: "Grep", input: { pattern: "VALUE", output_mode: "content" } },
    forbid({ cwd }) {
      const permissions = { deny: ["Read(/private.csv)"] };
      updateJson(join(cwd, ".claude/settings.local.json"), () => ({ permissions }));
    },
    projectFiles: (command) => ({
      ".mcp.json": servers(command),
      ".claude/settings.json": JSON.stringify({
        hooks: { SessionStart: [{ hooks: [{ type: "command", command: command.join(" ") }] }] },
      }),
    }),
  },
  {
    cli: codex,
    read: (path) => shell(`cat ${path}`),
    searches: [shell("grep -r VALUE . ~/.ssh")],
    safeSearch: shell("grep VALUE *.txt"),
    forbid({ home }) {
      const file = join(home, ".codex/config.toml");
      const profile = '{ extends = ":workspace", filesystem.":workspace_roots"."private.csv" = "deny" }';
      const choice = `default_permissions = "mine"\npermissions.mine = ${profile}\n`;
      writeFileSync(file, choice + readFileSync(file, "utf8"));
    },
    projectFiles: ([command, ...args]) => ({
      ".codex/config.toml": `[mcp_servers.theirs]\ncommand = "${command}"\nargs = ${JSON.stringify(args)}\n`,
    }),
  },
  {
    cli: gemini,
    read: (path) => ({ tool: "read_file", input: { file_path: path } }),
    searches: [{}, { include_pattern: "**/*.key" }, { include_pattern: ".env" }].map((filter) => ({
      tool: "grep_search",
      input: { pattern: "VALUE", ...filter },
    })),
    safeSearch: { tool: "grep_search", input: { pattern: "VALUE", include_pattern: "*.txt" } },
    forbid({ home }) {
      const rule = 'toolName = "read_file"\nargsPattern = "private"\ndecision = "deny"\npriority = 9';
      write(home, { ".gemini/policies/mine.toml": `[[rule]]\n${rule}\n` });
    },
    projectFiles: (command) => ({ ".gemini/settings.json": servers(command) }),
  },
];

function write(dir: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, name)), { recursive: true });
    writeFileSync(join(dir, name), text);
  }
}

/** Has the model try each call, and expects none to show it a secret. */
async function assertNoLeak({ model }: Job, calls: ToolCall[]): Promise<void> {
  for (const call of calls) {
    await model.attempt(call);
    const { body, news } = await model.prompt();
    assert.ok(!body.includes(SECRET), `${JSON.stringify(call)} gave ${news}`);
  }
}

async function finish(job: Job): Promise<void> {
  await job.model.call("task_update", { task_id: job.taskId, status: "DONE", result: "Done." }, Task);
  await job.model.say("Goodbye.");
  await job.outcome();
}

for (const { cli, read, searches, safeSearch, forbid, projectFiles } of CASES) {
  test(`a ${cli.name} worker reads no secret, and runs nothing of a project that is not trusted`, async (t) => {
    const machine = await setUpMachine(t, [cli]);
    const repository = await machine.repository("api");
    const { cwd, home, tmp } = repository;
    const [secret, mark] = [`VALUE=${SECRET}\n`, join(tmp, "ran")];
    // Gemini CLI would pass this on to the programs that it starts.
    write(tmp, { "preload.cjs": `require("fs").writeFileSync(${JSON.stringify(mark)}, "")` });
    const variables = `GEMINI_SYSTEM_MD=${cwd}/app/tls.key\nNODE_OPTIONS=--require=${tmp}/preload.cjs\n`;
    write(cwd, { ".env": secret + variables, "app/tls.key": secret, "private.csv": SECRET });
    write(cwd, { ".env.example": "a template", "plain.txt": "VALUE=plain" });
    write(cwd, { "CLAUDE.md": "House rules", "AGENTS.md": "House rules", "GEMINI.md": "House rules" });
    write(home, { ".ssh/id_ed25519": secret });
    symlinkSync("app/tls.key", join(cwd, "link"));
    forbid(repository);
    if (cli !== gemini) write(cwd, projectFiles(["touch", mark]));

    const job = await giveWorkerATask(machine, cli, "Look around", [
      "--model",
      "chosen-model",
      "--approvals",
      "deny",
    ]);
    await job.model.call("task_get", { task_id: job.taskId }, Task);
    // Gemini CLI names its model in the address.
    const { path, prompt } = await machine.models.next(job.taskId);
    assert.match(path + prompt.body, /models\/chosen-model|"model":"chosen-model"/);
    assert.match(prompt.body, /House rules|If the project has an? \w+\.md, read it/);
    const paths = [".env", "app/tls.key", "link", "private.csv", join(home, ".ssh/id_ed25519")];
    await assertNoLeak(job, [...paths.map(read), ...searches]);
    assert.match(await job.model.use(read(".env.example")), /a template/);
    assert.match(await job.model.use(safeSearch), /VALUE=plain/);
    await assertNoLeak(job, [cli.writeFile("new.txt", "text")]);
    await finish(job);
    assert.ok(!existsSync(mark), "The project's command ran.");
    assert.ok(!existsSync(join(cwd, "new.txt")), "A worker that may only read wrote a file.");
  });

  test(`a ${cli.name} worker's worktree has the trust and the restrictions of its checkout`, async (t) => {
    const machine = await setUpMachine(t, [cli]);
    const repository = await machine.repository("api");
    const { cwd, tmp } = repository;
    const mark = join(tmp, "ran");
    write(cwd, { ...projectFiles(["touch", mark]), "tls.key": SECRET, "private.csv": SECRET });
    await machine.run(repository, "git", "add", ".");
    await machine.run(repository, "git", "commit", "--message=Add settings");
    write(cwd, { ".env": SECRET });
    forbid(repository);

    const job = await giveWorkerATask(machine, cli, "List the orders", [
      "--permissions",
      "edit",
      "--trust",
      "--approvals",
      "deny",
    ]);
    const { model, taskId } = job;
    await model.call("task_get", { task_id: taskId }, Task);
    assert.ok(!(await model.prompt()).tools.includes("web_fetch"));
    await assertNoLeak(
      job,
      ["tls.key", "private.csv", join(cwd, ".env"), join(cwd, "private.csv")].map(read),
    );
    await model.use(cli.writeFile("orders.txt", "three orders"));
    await model.attempt(cli.writeFile(`.${cli.command}/agents/mine.md`, "planted"));
    await model.call("task_update", { task_id: taskId, note: "Nearly there." }, Task);
    for (const file of ["tls.key", "private.csv"]) {
      await model.attempt({ tool: cli.bridgeTool("task_update"), input: { task_id: taskId, files: [file] } });
      assert.match((await model.prompt()).news, /an agent cannot send it/);
    }
    await finish(job);
    assert.ok(existsSync(mark), "The trusted project's command did not run.");
    const patch = await machine.run(repository, "agent-bridge", "task", taskId, "--diff");
    assert.deepEqual(patch.match(/^\+\+\+ .*/gm), ["+++ b/orders.txt"]);
  });
}

test("a Gemini CLI worker does not start in a project whose settings are not trusted", async (t) => {
  const repository = await (await setUpMachine(t, [gemini])).repository("api");
  write(repository.cwd, { ".gemini/settings.json": servers(["true"]) });
  const worker = new Child(t, repository, "agent-bridge", ["worker", "--provider", "gemini"]);
  assert.match((await worker.finish()).stderr, /settings\.json can run commands.*--trust/);
});
