// A real hub, on a data directory of its own, for the length of one test.
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

import { Child } from "./child.ts";
import type { Scope } from "./cleanup.ts";
import { binary } from "./programs.ts";
import { createSandbox } from "./sandbox.ts";

export interface Hub {
  /** Such as `http://127.0.0.1:41234`. */
  url: string;
  createToken(name: string, ...flags: string[]): Promise<string>;
  /** Stops the hub for `ms`, then starts it on the same data. Only `defaultAddress` brings back the same URL. */
  outage(ms: number): Promise<void>;
}

export interface HubOptions {
  /** Listens where a user's hub does, not on a free port. Only safe inside a network namespace. */
  defaultAddress?: boolean;
  requireToken?: boolean;
  heartbeatTimeoutSeconds?: number;
}

export async function startHub(t: Scope, options: HubOptions = {}): Promise<Hub> {
  const sandbox = createSandbox(t);
  if (options.heartbeatTimeoutSeconds)
    sandbox.env.BRIDGE_HEARTBEAT_TIMEOUT = `${options.heartbeatTimeoutSeconds}s`;
  const run = (...args: string[]) =>
    new Child(t, sandbox, binary("agent-bridge"), [...args, "--data-dir", join(sandbox.home, "data")]);

  const serve = () =>
    run(
      "serve",
      ...(options.defaultAddress ? [] : ["--host", "127.0.0.1", "--port", "0"]),
      ...(options.requireToken ? ["--require-token"] : []),
    );

  let server = serve();
  const greeting = await server.readLine();
  const url = /^Agent Bridge is listening on (http:\/\/127\.0\.0\.1:\d+)$/.exec(greeting)?.[1];
  assert.ok(url, `The hub's first line names no address: ${greeting}`);

  return {
    url,
    async createToken(name, ...flags) {
      const { code, stdout, stderr } = await run("token", "create", name, ...flags).finish();
      assert.equal(code, 0, stderr);
      return stdout.trim();
    },
    async outage(ms) {
      await server.stop();
      await sleep(ms);
      server = serve();
      assert.equal(await server.readLine(), greeting);
    },
  };
}
