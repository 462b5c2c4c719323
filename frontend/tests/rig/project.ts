// A real worker in an untidy repository. A task that starts with `#!` is run as a script, and any other is saved.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect } from "@playwright/test";
import type { Agent } from "../../src/api/types.ts";
import type { Hub } from "./hub.ts";
import { hubBinary, kill } from "./programs.ts";

const REPOSITORY = `
  git config --global user.name Ann; git config --global user.email ann@example.com
  git init -qb main; mkdir src; seq 30 > notes.txt; seq 100 130 > old-name.txt
  printf 'def total(items):\\n    # In cents\\n    return sum(item.price for item in items)\\n' > src/cart.py
  git add .; git commit -qm First; echo mine >> notes.txt; echo scratch > todo`;
const WORK = `task=$(cat); case $task in '#!'*) eval "$task" ;; *) printf '%s\\n' "$task" > asked.txt ;; esac`;

export class Project {
  readonly #hub: Hub;
  readonly #home = mkdtempSync(join(tmpdir(), "dashboard-project-"));
  readonly #sandbox = {
    cwd: join(this.#home, "shop"),
    env: { HOME: this.#home, PATH: `${this.#home}/bin:/usr/bin:/bin` },
  };
  #worker: ChildProcess | undefined;

  constructor(hub: Hub) {
    this.#hub = hub;
    mkdirSync(this.#sandbox.cwd);
  }

  async start(...flags: string[]) {
    await this.shell(REPOSITORY);
    const command = [
      "worker",
      "--url",
      this.#hub.url,
      "--name",
      "worker",
      "--worktree",
      ...flags,
      "--",
      "bash",
      "-ec",
      WORK,
    ];
    this.#worker = spawn(hubBinary, command, { ...this.#sandbox, stdio: "ignore" });
    const live = async () => (await this.#hub.request<{ agents: Agent[] }>("GET", "agents?live=true")).agents;
    await expect.poll(live, { timeout: 30_000 }).toContainEqual(expect.objectContaining({ name: "worker" }));
  }

  async shell(script: string) {
    return (await promisify(execFile)("bash", ["-ec", script], this.#sandbox)).stdout.trimEnd();
  }

  give(title: string, script: string, more: object = {}) {
    return this.#hub.delegate({ to_project: "shop", title, description: `#!\n${script}`, ...more });
  }

  async run(title: string, script: string, more: object = {}) {
    const { id } = await this.give(title, script, more);
    await expect.poll(async () => (await this.#hub.task(id)).ended_at, { timeout: 60_000 }).toBeDefined();
    return this.#hub.task(id);
  }

  async remove() {
    if (this.#worker) await kill(this.#worker);
    rmSync(this.#home, { recursive: true, force: true, maxRetries: 5 });
  }
}
