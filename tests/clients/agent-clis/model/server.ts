// A model server on loopback for all the CLIs. It holds each request until the test answers, so one test can
// interleave several conversations and read what each was really sent.
import { EventEmitter, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readText } from "node:stream/consumers";

import { defer, type Scope } from "../../rig/cleanup.ts";
import { anthropic } from "./anthropic.ts";
import { chatCompletions } from "./chat-completions.ts";
import { sendJson, type Answer, type Prompt } from "./dialect.ts";
import { google } from "./google.ts";
import { openai } from "./openai.ts";

/** A request that waits for its answer. */
export interface Held {
  path: string;
  prompt: Prompt;
  answer(answer: Answer): void;
  refuse(status: number, body: unknown): void;
}

export class ModelServer {
  readonly #held = new Set<Held>();
  readonly #events = new EventEmitter();
  readonly #server = createServer((request, response) => {
    readText(request).then(
      (body) => {
        this.#receive(new URL(request.url ?? "", this.url).pathname, body, response);
      },
      // The CLI hung up before it had asked anything.
      () => response.destroy(),
    );
  });
  #failure: Error | undefined;

  static async start(t: Scope): Promise<ModelServer> {
    const server = new ModelServer();
    await once(server.#server.listen(0, "127.0.0.1"), "listening");
    defer(t, () => {
      server.#server.close().closeAllConnections();
    });
    return server;
  }

  get url(): string {
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}`;
  }

  /** The unanswered request that contains `marker`, if there is one now. */
  find(marker: string): Held | undefined {
    return [...this.#held].find(({ prompt }) => prompt.body.includes(marker));
  }

  /** The unanswered request that contains `marker`, once there is one. */
  async next(marker: string): Promise<Held> {
    for (;;) {
      if (this.#failure) throw this.#failure;
      const held = this.find(marker);
      if (held) return held;
      await once(this.#events, "change");
    }
  }

  /** Fails every wait for a request, now or later. */
  abandon(reason: Error): void {
    this.#failure ??= reason;
    this.#events.emit("change");
  }

  #receive(path: string, body: string, response: ServerResponse): void {
    const dialect = [anthropic, openai, google, chatCompletions].find(({ paths }) => paths.test(path));
    if (!dialect) {
      response.writeHead(404).end();
      return;
    }
    try {
      const prompt = dialect.receive(path, body, response);
      if (!prompt) return;
      const held: Held = {
        path,
        prompt,
        answer: (answer) => {
          this.#held.delete(held);
          dialect.send(answer, response);
        },
        refuse: (status, error) => {
          this.#held.delete(held);
          response.statusCode = status;
          sendJson(response, error);
        },
      };
      this.#held.add(held);
      response.once("close", () => this.#held.delete(held));
      this.#events.emit("change");
    } catch (cause) {
      this.abandon(new Error(`The model cannot read a request to ${path}.`, { cause }));
    }
  }
}
