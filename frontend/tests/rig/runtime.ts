// A real `agent-bridge runtime`, with a scratch home and project, and none of the caller's environment.
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { announcedUrl, hubBinary, kill } from "./programs.ts";

export class Runtime {
  url = "";
  token = "the-chat-tests-own-token-0123456789";
  readonly #home = mkdtempSync(join(tmpdir(), "chat-runtime-"));
  readonly #project = join(this.#home, "project");
  readonly #modelUrl: string;
  #process: ChildProcess | undefined;

  constructor(modelUrl: string) {
    this.#modelUrl = modelUrl;
    mkdirSync(this.#project);
  }

  /** Starts the runtime. A restart keeps the port and the data. */
  async start(...flags: string[]) {
    const port = this.url ? new URL(this.url).port : "0";
    const env = {
      HOME: this.#home,
      PATH: "/usr/bin:/bin",
      AGENT_BASE_URL: this.#modelUrl,
      AGENT_MODEL: "scripted",
      RUNTIME_TOKEN: this.token,
    };
    const command = ["runtime", "--port", port, "--dir", this.#project, ...flags];
    const child = (this.#process = spawn(hubBinary, command, { cwd: this.#home, env }));
    this.url = await announcedUrl(child);
  }

  async crash() {
    if (this.#process?.pid) await kill(this.#process);
  }

  async remove() {
    await this.crash();
    rmSync(this.#home, { recursive: true, force: true });
  }

  /** Puts a file in the project. */
  write(name: string, content: string) {
    const path = join(this.#project, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }

  /** Leaves the conversations as format 1 first had them. */
  removeLogs() {
    const logs = readdirSync(this.#home, { recursive: true, encoding: "utf8" }).filter((it) =>
      it.endsWith("log.jsonl"),
    );
    if (logs.length === 0) throw new Error("There is no log.");
    for (const log of logs) rmSync(join(this.#home, log));
  }

  has(name: string): boolean {
    return existsSync(join(this.#project, name));
  }

  /** Runs a whole turn through the REST API, as a client other than the page. */
  async chat(conversation: string, message: string) {
    const response = await fetch(`${this.url}/chat`, {
      method: "POST",
      headers: {
        Authorization: `Bearer ${this.token}`,
        "Content-Type": "application/json",
        "X-Session-Id": conversation,
      },
      body: JSON.stringify({ message }),
    });
    if (!response.ok) throw new Error(await response.text());
  }
}
