// Every way for an MCP client to reach a hub and say which agent it is.
import type { TestContext } from "node:test";

import { binary } from "../rig/programs.ts";
import { createSandbox } from "../rig/sandbox.ts";
import type { Endpoint, Sdk } from "./sdk.ts";

export interface Route {
  name: string;
  transport: Endpoint["transport"];
  stateless: boolean;
  /**
   * How the hub knows which agent is calling.
   * - `connection`: by the connection on which `agent_register` was called.
   * - `key`: by the `agent_key` that `agent_register` returned, which the client passes in every call.
   * - `settings`: by the name in the URL or in the proxy's environment, with no need to register.
   */
  identity: "connection" | "key" | "settings";
}

export const routes: Route[] = [
  { name: "/sse", transport: "sse", stateless: false, identity: "connection" },
  { name: "/sse, named in the URL", transport: "sse", stateless: false, identity: "settings" },
  { name: "/mcp with a session", transport: "http", stateless: false, identity: "connection" },
  {
    name: "/mcp with a session, named in the URL",
    transport: "http",
    stateless: false,
    identity: "settings",
  },
  { name: "stateless /mcp with an agent_key", transport: "http", stateless: true, identity: "key" },
  { name: "stateless /mcp, named in the URL", transport: "http", stateless: true, identity: "settings" },
  { name: "/ws_proxy", transport: "websocket", stateless: false, identity: "connection" },
  { name: "the proxy with initialize", transport: "stdio", stateless: false, identity: "settings" },
  { name: "the proxy without initialize", transport: "stdio", stateless: true, identity: "settings" },
];

export function routesOf(sdk: Sdk): Route[] {
  return routes.filter(
    (route) => sdk.transports.includes(route.transport) && (sdk.speaksStateless || !route.stateless),
  );
}

/** What a user puts in a client's configuration. */
export interface Settings {
  hubUrl: string;
  name: string;
  project: string;
  token?: string;
}

const PATHS = { sse: "/sse", http: "/mcp", websocket: "/ws_proxy" };

export function endpointOf(t: TestContext, route: Route, settings: Settings): Endpoint {
  const { transport, stateless } = route;
  const { hubUrl, name, project, token } = settings;
  if (transport === "stdio") {
    const { cwd, env } = createSandbox(t);
    const bridge = { BRIDGE_URL: hubUrl, BRIDGE_AGENT_NAME: name, BRIDGE_PROJECT: project };
    const secret = token ? { BRIDGE_TOKEN: token } : undefined;
    return {
      transport,
      stateless,
      command: binary("agent-bridge-proxy"),
      cwd,
      env: { ...env, ...bridge, ...secret },
    };
  }
  const url = new URL(PATHS[transport], hubUrl);
  if (transport === "websocket") url.protocol = "ws:";
  if (route.identity === "settings") url.search = new URLSearchParams({ agent: name, project }).toString();
  return { transport, stateless, url: url.href, headers: token ? { Authorization: `Bearer ${token}` } : {} };
}
