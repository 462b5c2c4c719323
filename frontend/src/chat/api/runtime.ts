// The runtime's HTTP API. Every call gives its answer or throws an error whose message is fit to show.
import { Refusal } from "../../api/refusal.ts";
import type { Listing } from "./types.ts";

const REQUEST_TIMEOUT_MS = 30_000;

export const runtime = {
  /** Tokens are URL-safe. Encoding lets the runtime, not `fetch`, refuse whatever else was pasted. */
  signIn: (token: string) =>
    call("sign-in", { method: "POST", headers: { Authorization: `Bearer ${encodeURIComponent(token)}` } }),
  signOut: () => call("sign-in", { method: "DELETE" }),

  conversations: async (search = "") => (await call(`sessions?q=${encodeURIComponent(search)}`)) as Listing,
  rename: (id: string, title: string) => call(`sessions/${id}`, withJson("PATCH", { title })),
  delete: (id: string) => call(`sessions/${id}`, { method: "DELETE" }),

  answer: (id: string, request: string, answer: string) =>
    call(`sessions/${id}/answers`, withJson("POST", { id: request, answer })),
  cancel: (id: string) => call(`sessions/${id}/cancel`, { method: "POST" }),
};

function withJson(method: string, body: object): RequestInit {
  return { method, headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
}

async function call(path: string, request: RequestInit = {}): Promise<unknown> {
  const signal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const response = await fetch(path, { ...request, signal, cache: "no-store" }).catch((cause: unknown) => {
    throw new Error("The agent cannot be reached. Try again when it is back.", { cause });
  });
  if (response.ok) return response.status === 204 ? undefined : response.json();
  // A reverse proxy's own errors are not JSON.
  const body = (await response.json().catch(() => null)) as { error?: string } | null;
  throw new Refusal(response.status, body?.error ?? `The agent answered with HTTP ${response.status}.`);
}
