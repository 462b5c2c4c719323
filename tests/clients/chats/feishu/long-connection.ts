// The service's end of the long connection: it answers pings, and sends each event until it is acknowledged.
import type { IncomingMessage } from "node:http";
import type { Duplex } from "node:stream";

import { type WebSocket, WebSocketServer } from "ws";

import { CONTROL, DATA, decode, encode, type Frame } from "./frame.ts";

export const SERVICE_ID = 33554678;
/** The client's timings, in seconds. The real service asks for minutes. */
export const CLIENT_CONFIG = { PingInterval: 1, ReconnectCount: -1, ReconnectInterval: 1, ReconnectNonce: 0 };
/** Pieces are small, so that most events are split, some of them within a character. */
const PIECE_BYTES = 500;
/** The service waits 15 seconds at first, and gives up after four repeats. It repeats no press. */
const REPEAT_MS = 15_000;

export class LongConnection {
  pings = 0;
  readonly #server = new WebSocketServer({ noServer: true });
  readonly #waiting = new Map<string, { payload: Buffer; copies: number; timer?: NodeJS.Timeout }>();
  #socket: WebSocket | undefined;
  #lastId = 0;

  get unacknowledged(): number {
    return this.#waiting.size;
  }

  /** The service sends each event to one connection. The mock picks the newest that has sent a ping. */
  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.#server.handleUpgrade(request, stream, head, (socket) => {
      socket.on("error", () => {
        socket.terminate();
      });
      socket.once("message", () => {
        this.#socket = socket;
        for (const id of this.#waiting.keys()) this.#deliver(id);
      });
      socket.on("message", (bytes: Buffer) => {
        this.#receive(socket, decode(bytes));
      });
    });
  }

  push(event: object, copies: number): void {
    const id = `delivery-${++this.#lastId}`;
    this.#waiting.set(id, { payload: Buffer.from(JSON.stringify(event)), copies });
    this.#deliver(id);
  }

  /** The pieces go last first, since a client must order them by `seq`. */
  #deliver(id: string): void {
    const event = this.#waiting.get(id);
    if (!event) return;
    clearTimeout(event.timer);
    event.timer = setTimeout(this.#deliver.bind(this, id), REPEAT_MS).unref();
    const sum = Math.ceil(event.payload.length / PIECE_BYTES);
    for (let seq = sum - 1; seq >= 0; seq--) {
      const headers = { type: "event", message_id: id, sum: String(sum), seq: String(seq), trace_id: id };
      const payload = event.payload.subarray(seq * PIECE_BYTES, (seq + 1) * PIECE_BYTES);
      const frame = { seqId: 1n, logId: 2n ** 63n, service: SERVICE_ID, method: DATA, headers, payload };
      this.#socket?.send(encode(frame));
    }
  }

  #receive(socket: WebSocket, frame: Frame): void {
    if (frame.service !== SERVICE_ID) throw new Error(`A frame names the service ${frame.service}.`);
    if (frame.method === CONTROL && frame.headers.type === "ping") {
      this.pings++;
      const payload = Buffer.from(JSON.stringify(CLIENT_CONFIG));
      socket.send(encode({ ...frame, headers: { type: "pong" }, payload }));
      return;
    }
    const id = frame.headers.message_id ?? "";
    const event = this.#waiting.get(id);
    const { code } = JSON.parse(frame.payload.toString()) as { code: number };
    if (!event || code !== 200) return;
    if (--event.copies > 0) this.#deliver(id);
    else this.#waiting.delete(id);
  }
}
