// An agent that speaks JSON-RPC on `/ws_proxy`, as the proxy does.
import { once } from "node:events";
import { WebSocket } from "ws";
import type { Agent, LogLine, Task } from "../../src/api/types.ts";

interface Reply {
  id?: number;
  result?: unknown;
  error?: { message: string };
}

export class TestAgent {
  id = "";
  readonly #socket: WebSocket;
  readonly #waiting = new Map<number | undefined, (reply: Reply) => void>();
  readonly #logged = new Map<string, number>();
  #calls = 0;

  static async register(hubUrl: string, headers: Record<string, string>, registration: object) {
    const agent = new TestAgent(new WebSocket(`${hubUrl}/ws_proxy`, { headers }));
    await once(agent.#socket, "open");
    agent.id = (await agent.call<Agent>("agent.register", registration)).id;
    return agent;
  }

  private constructor(socket: WebSocket) {
    this.#socket = socket;
    const failAll = (reason: unknown) => {
      for (const settle of this.#waiting.values())
        settle({ error: { message: `The link closed: ${String(reason)}` } });
    };
    socket.on("error", failAll).on("close", failAll);
    socket.on("message", (data: Buffer) => {
      const reply = JSON.parse(data.toString()) as Reply;
      this.#waiting.get(reply.id)?.(reply);
      this.#waiting.delete(reply.id);
    });
  }

  async call<Result>(method: string, params: object): Promise<Result> {
    const id = ++this.#calls;
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", id, method, params }));
    const { result, error } = await new Promise<Reply>((resolve) => this.#waiting.set(id, resolve));
    if (error) throw new Error(`${method}: ${error.message}`);
    return result as Result;
  }

  delegate(to: TestAgent, title: string, more: object = {}) {
    return this.call<Task>("task.delegate", { to_agent: to.id, title, ...more });
  }

  update(task: Task, change: object) {
    return this.call<Task>("task.update", { task_id: task.id, ...change });
  }

  start(task: Task) {
    return this.update(task, { status: "IN_PROGRESS" });
  }

  ask(task: Task, note: string, kind: "question" | "approval" = "question") {
    return this.update(task, { status: "INPUT_REQUIRED", note, question_kind: kind });
  }

  finish(task: Task, result = "Done.", more: object = {}) {
    return this.update(task, { status: "DONE", result, ...more });
  }

  /** Adds lines to a task's log, each as its kind and its text. */
  log(task: Task, lines: [LogLine["kind"], string][]) {
    const time = new Date().toISOString();
    const last = this.#logged.get(task.id) ?? 0;
    this.#logged.set(task.id, last + lines.length);
    const numbered = lines.map(([kind, text], index) => ({ seq: last + index + 1, time, kind, text }));
    return this.call("task.log", { task_id: task.id, lines: numbered });
  }

  leave() {
    this.#socket.close();
  }
}
