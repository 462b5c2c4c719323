// A model that speaks OpenAI's chat completions on loopback, and holds each request until the test answers it.
import { EventEmitter, on, once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

interface Prompt {
  messages: { role: string; content: unknown }[];
}

export class ScriptedModel {
  readonly #arrivals = new EventEmitter();
  readonly #requests = on(this.#arrivals, "request");
  readonly #server = createServer((request, response) => {
    void json(request).then((prompt) =>
      this.#arrivals.emit("request", new Reply(prompt as Prompt, response)),
    );
  });

  /** Starts to listen, and returns the model's base URL. */
  async start(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    return `http://127.0.0.1:${(this.#server.address() as AddressInfo).port}/v1`;
  }

  stop() {
    this.#server.close().closeAllConnections();
  }

  /** Waits for the agent's next request. */
  async asked(): Promise<Reply> {
    return ((await this.#requests.next()).value as [Reply])[0];
  }

  /** Answers the next request in words. Returns the last thing that the model was told. */
  async says(text: string): Promise<string> {
    const reply = await this.asked();
    reply.say(text).end();
    return reply.heard;
  }

  async calls(tool: string, parameters: object) {
    (await this.asked()).call(tool, parameters).end();
  }
}

let lastCall = 0;

class Reply {
  /** The last message of the request. */
  readonly heard: string;
  readonly #response: ServerResponse;
  #calls = 0;

  constructor({ messages }: Prompt, response: ServerResponse) {
    this.heard = JSON.stringify(messages.at(-1)?.content);
    this.#response = response.setHeader("Content-Type", "text/event-stream");
  }

  think(text: string) {
    return this.#send({ reasoning_content: text });
  }

  say(text: string) {
    return this.#send({ content: text });
  }

  call(name: string, parameters: object) {
    const call = { name, arguments: JSON.stringify(parameters) };
    return this.#send({
      tool_calls: [{ index: this.#calls++, id: `call_${++lastCall}`, type: "function", function: call }],
    });
  }

  end() {
    this.#send({}, this.#calls > 0 ? "tool_calls" : "stop");
    this.#response.end("data: [DONE]\n\n");
  }

  refuse(status: number, message: string) {
    this.#response.writeHead(status, { "Content-Type": "application/json" });
    this.#response.end(JSON.stringify({ error: { message } }));
  }

  hangUp() {
    this.#response.destroy();
  }

  #send(delta: object, finish_reason: string | null = null): this {
    const chunk = { object: "chat.completion.chunk", choices: [{ index: 0, delta, finish_reason }] };
    this.#response.write(`data: ${JSON.stringify(chunk)}\n\n`);
    return this;
  }
}
