// The interface that the tests wrap each MCP SDK in, so that one scenario runs on all of them.
import type { TestContext } from "node:test";

import type { Sandbox } from "../rig/sandbox.ts";

/** The first revision with no `initialize` and no sessions. */
export const STATELESS_REVISION = "2026-07-28";

export type Endpoint = {
  /** Speak `STATELESS_REVISION` or fail; otherwise open with `initialize`. */
  stateless: boolean;
} & (
  | { transport: "sse" | "http" | "websocket"; url: string; headers: Record<string, string> }
  | ({ transport: "stdio"; command: string } & Pick<Sandbox, "cwd" | "env">)
);

export interface Connection {
  toolNames(): Promise<string[]>;
  /** The result as it is on the wire: `content` and `isError`. */
  callTool(name: string, input: Record<string, unknown>): Promise<unknown>;
  /** What the SDK reported outside any call, such as a message that it could not parse. */
  complaints: string[];
}

export interface Sdk {
  name: string;
  transports: Endpoint["transport"][];
  speaksStateless: boolean;
  /** The connection closes when the test ends. */
  connect(t: TestContext, endpoint: Endpoint): Promise<Connection>;
}
