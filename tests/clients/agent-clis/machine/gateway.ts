// `agent-bridge gateway` on a machine: its process, its API and its tmux.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { WebSocket } from "node:http";
import { dirname, join } from "node:path";
import { promisify } from "node:util";

import { z } from "zod";

import { Child } from "../../rig/child.ts";
import { defer } from "../../rig/cleanup.ts";
import { until, withinDeadline } from "../../rig/deadline.ts";
import type { Sandbox } from "../../rig/sandbox.ts";
import type { Machine } from "./machine.ts";
import { assertLoopbackOnly } from "./namespace.ts";
import { killTrees } from "./processes.ts";

const AUTHORIZED = { authorization: "Bearer the-token-of-this-gateway" };

const Event = z.looseObject({
  type: z.string(),
  window: z.string().optional(),
  role: z.string().optional(),
  text: z.string().default(""),
});
export type Event = z.infer<typeof Event>;

export class Gateway {
  readonly machine: Machine;
  /** All that `/ws` has sent, oldest first. */
  readonly events: Event[] = [];
  readonly #place: Sandbox;
  #process: Child | undefined;
  #url = "";

  private constructor(machine: Machine, place: Sandbox) {
    this.machine = machine;
    this.#place = place;
  }

  /** Starts a gateway whose only root is the folder that holds the machine's repositories. */
  static async start(machine: Machine, settings: Record<string, string> = {}): Promise<Gateway> {
    const place = await machine.repository("elsewhere");
    const ours = {
      GATEWAY_TOKEN: AUTHORIZED.authorization.slice("Bearer ".length),
      GATEWAY_ROOTS: dirname(place.cwd),
    };
    const gateway = new Gateway(machine, { ...place, env: { ...place.env, ...ours, ...settings } });
    defer(machine.scope, () => killTmux(place));
    await gateway.#launch();
    return gateway;
  }

  /** Kills the gateway with `kill -9`, and starts it again once `meanwhile` is done. */
  async crash(meanwhile: () => Promise<unknown>): Promise<void> {
    await this.#process?.kill();
    await meanwhile();
    await this.#launch();
  }

  /** Calls the gateway's API, expects success, and returns the body. */
  async request(method: string, path: string, body?: object): Promise<string> {
    const response = await fetch(`${this.#url}/api/${path}`, {
      method,
      headers: { ...AUTHORIZED, "content-type": "application/json" },
      body: body && JSON.stringify(body),
    });
    const text = await response.text();
    assert.ok(response.ok, `${method} ${path} gave ${response.status}: ${text}`);
    return text;
  }

  /** Waits until the screen of the newest window shows `text`, whether or not the gateway runs. */
  async shows(text: string): Promise<void> {
    await until(`"${text}" on the screen`, async () =>
      (await tmux(this.#place, "capture-pane", "-p")).includes(text),
    );
  }

  async #launch(): Promise<void> {
    assertLoopbackOnly();
    this.#process = new Child(this.machine.scope, this.#place, "agent-bridge", ["gateway", "--port", "0"]);
    const greeting = await this.#process.readLine();
    this.#url = /http:\/\/127\.0\.0\.1:\d+/.exec(greeting)?.[0] ?? assert.fail(greeting);

    // The gateway answers a bad frame with an error, which shows that it has begun to serve this socket.
    const served = Promise.withResolvers<undefined>();
    const socket = new WebSocket(`${this.#url}/ws`, { headers: AUTHORIZED });
    socket.addEventListener("open", () => {
      socket.send("not JSON");
    });
    socket.addEventListener("message", ({ data }) => {
      this.events.push(Event.parse(JSON.parse(String(data))));
      served.resolve(undefined);
    });
    await withinDeadline("the gateway's socket", served.promise);
  }
}

/** Ends the tmux of this home's gateway, if one runs, with all that runs in it. */
export async function killTmux(place: Sandbox): Promise<void> {
  const pid = await tmux(place, "display-message", "-p", "#{pid}").catch(() => "");
  if (pid) await killTrees([Number.parseInt(pid)]);
}

export function gatewayData({ home }: Sandbox, name: string): string {
  return join(home, ".local/share/agent-bridge/gateway", name);
}

async function tmux(place: Sandbox, ...args: string[]): Promise<string> {
  const options = ["-u", "-N", "-S", gatewayData(place, "tmux")];
  return (await promisify(execFile)("tmux", [...options, ...args], { env: place.env })).stdout;
}
