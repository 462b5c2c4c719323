// A process that a test owns: run in a sandbox, read line by line, and stopped when the test ends.
import { spawn, type ChildProcessWithoutNullStreams } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import { createInterface } from "node:readline";

import { defer, type Scope } from "./cleanup.ts";
import { withinDeadline } from "./deadline.ts";
import type { Sandbox } from "./sandbox.ts";

export interface Outcome {
  /** Null when a signal ended the process. */
  code: number | null;
  stdout: string;
  stderr: string;
}

export class Child {
  /** Settles when the process has ended, however long that takes. Tests use `finish`. */
  readonly ended: Promise<Outcome>;
  readonly #name: string;
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #lines: AsyncIterator<string>;

  constructor(t: Scope, sandbox: Sandbox, command: string, args: string[]) {
    this.#name = basename(command);
    this.#process = spawn(command, args, { cwd: sandbox.cwd, env: sandbox.env });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      this.#process[stream].setEncoding("utf8").on("data", (text: string) => (output[stream] += text));
    }
    this.#lines = createInterface(this.#process.stdout)[Symbol.asyncIterator]();
    this.ended = once(this.#process, "close").then(() => ({ code: this.#process.exitCode, ...output }));
    defer(t, () => this.stop());
  }

  /** The next line on stdout. If the process ends first, fails with what it wrote to stderr. */
  async readLine(): Promise<string> {
    const line = await withinDeadline(`a line from ${this.#name}`, this.#lines.next());
    if (!line.done) return line.value;
    const { code, stderr } = await this.finish();
    throw new Error(`${this.#name} ended early with code ${String(code)}:\n${stderr}`);
  }

  writeLine(line: string): void {
    this.#process.stdin.write(`${line}\n`);
  }

  closeInput(): void {
    this.#process.stdin.end();
  }

  /** Closes stdin and waits for the process to end by itself. */
  finish(): Promise<Outcome> {
    this.closeInput();
    return withinDeadline(`${this.#name} to end`, this.ended);
  }

  /** Sends SIGKILL, and waits for the process to end. */
  async kill(): Promise<void> {
    this.#process.kill("SIGKILL");
    await withinDeadline(`${this.#name} to die`, this.ended);
  }

  /** Sends SIGTERM. A process that ignores the signal is killed, and fails the test. */
  async stop(): Promise<void> {
    this.#process.kill("SIGTERM");
    try {
      await withinDeadline(`${this.#name} to stop on SIGTERM`, this.ended);
    } finally {
      this.#process.kill("SIGKILL");
    }
  }
}
