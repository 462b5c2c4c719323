// A real hub, with a scratch home and none of the caller's environment.
import { type ChildProcess, execFile, spawn } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Role, Task, TaskFile } from "../../src/api/types.ts";
import { TestAgent } from "./agent.ts";
import { announcedUrl, hubBinary, kill } from "./programs.ts";

export class Hub {
  url = "";
  readonly #home = mkdtempSync(join(tmpdir(), "dashboard-hub-"));
  readonly #dataDir = ["--data-dir", join(this.#home, "data")];
  readonly #sandbox = { cwd: this.#home, env: { HOME: this.#home } };
  #process: ChildProcess | undefined;
  /** The rig's own operator token, on a guarded hub. */
  #headers: Record<string, string> = {};

  /** Starts the hub. A restart keeps the port and the data. */
  async start(...flags: string[]) {
    const port = this.url ? new URL(this.url).port : "0";
    const command = ["serve", "--port", port, "--tasks-per-minute", "0", ...this.#dataDir, ...flags];
    const child = (this.#process = spawn(hubBinary, command, this.#sandbox));
    this.url = await announcedUrl(child);
    if ((await fetch(`${this.url}/api/session`)).status === 401) {
      this.#headers = { Authorization: `Bearer ${await this.token("rig", "operator")}` };
    }
  }

  async crash() {
    if (this.#process?.pid) await kill(this.#process);
  }

  async remove() {
    await this.crash();
    rmSync(this.#home, { recursive: true, force: true });
  }

  async token(name: string, role: Role, ...flags: string[]): Promise<string> {
    const command = ["token", "create", name, "--role", role, ...flags, ...this.#dataDir];
    return (await promisify(execFile)(hubBinary, command, this.#sandbox)).stdout.trim();
  }

  agent(name: string, registration: object = {}): Promise<TestAgent> {
    return TestAgent.register(this.url, this.#headers, { name, project: "shop", ...registration });
  }

  /** An agent on another person's machine. */
  async agentOf(owner: string, name: string): Promise<TestAgent> {
    const headers = {
      Authorization: `Bearer ${await this.token(`${owner}-${name}`, "agent", "--owner", owner)}`,
    };
    return TestAgent.register(this.url, headers, { name, project: "shop" });
  }

  task(id: string) {
    return this.request<Task & { notes: { text: string }[] }>("GET", `tasks/${id}`);
  }

  /** Delegates a task as a person does, through the REST API. */
  delegate(task: object) {
    return this.request<Task>("POST", "tasks", JSON.stringify(task));
  }

  upload(name: string, content: string) {
    return this.request<TaskFile>("POST", `files?name=${encodeURIComponent(name)}`, content);
  }

  async request<Answer>(method: string, path: string, body?: string): Promise<Answer> {
    const response = await fetch(`${this.url}/api/${path}`, { method, body, headers: this.#headers });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return JSON.parse(text || "null") as Answer;
  }
}
