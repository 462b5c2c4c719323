// The hub's REST API. Every call gives its answer or throws an error whose message is fit to show.
import createClient from "openapi-fetch";
import { hubUrl } from "./address.ts";
import { once } from "./once.ts";
import { Refusal } from "./refusal.ts";
import type { paths } from "./schema.d.ts";
import type { Delegation, Grouping, NewToken, NotedTask, TaskQuery, TaskUpdate } from "./types.ts";

const REQUEST_TIMEOUT_MS = 30_000;
export const DAY_SECONDS = 24 * 60 * 60;
export const LARGEST_PAGE = 1000;

const api = createClient<paths>({
  baseUrl: hubUrl.href,
  fetch: (request) => fetch(request, { signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }),
});

const at = <Path>(path: Path) => ({ params: { path } });

export const hub = {
  whoami: () => answer(api.GET("/api/session")),
  signIn: (token: string) =>
    answer(api.POST("/api/session", { headers: { Authorization: `Bearer ${token}` } })),
  signOut: () => answer(api.DELETE("/api/session")),

  stats: () => answer(api.GET("/api/stats")),
  activity: () => answer(api.GET("/api/activity")),
  usage: (days: number, by: Grouping) =>
    answer(api.GET("/api/usage", { params: { query: { since: days * DAY_SECONDS, by } } })),

  agents: (after: string) =>
    answer(api.GET("/api/agents", { params: { query: { after, limit: LARGEST_PAGE } } })),
  /** A time in the past resumes. */
  pause: (id: string, until: Date) =>
    answer(api.PATCH("/api/agents/{id}", { ...at({ id }), body: { paused_until: until.toISOString() } })),
  unshare: (id: string, owner: string) =>
    answer(api.DELETE("/api/agents/{id}/shared_with/{owner}", at({ id, owner }))),

  tasks: (query: TaskQuery) => answer(api.GET("/api/tasks", { params: { query } })),
  task: (id: string) => answer(api.GET("/api/tasks/{id}", at({ id }))),
  history: (id: string, after?: number) =>
    answer(api.GET("/api/tasks/{id}/events", { params: { path: { id }, query: { after } } })),
  log: (id: string, after: number) =>
    answer(api.GET("/api/tasks/{id}/log", { params: { path: { id }, query: { after } } })),
  /** `form` names where it was typed. */
  delegate: (form: string, task: Delegation): Promise<NotedTask> =>
    once(form, (key) => answer(api.POST("/api/tasks", { body: { ...task, idempotency_key: key } }))),
  update: (id: string, update: TaskUpdate): Promise<NotedTask> =>
    once(JSON.stringify([id, update]), (key) =>
      answer(api.PATCH("/api/tasks/{id}", { ...at({ id }), body: { ...update, idempotency_key: key } })),
    ),

  upload: (file: File) =>
    answer(
      api.POST("/api/files", {
        params: { query: { name: file.name } },
        headers: { "Content-Type": "application/octet-stream" },
        body: file.name,
        bodySerializer: () => file,
        // A large file takes as long as it takes.
        fetch: (request) => fetch(request),
      }),
    ),
  fileText: (id: string) => answer(api.GET("/api/files/{id}", { ...at({ id }), parseAs: "text" })),
  fileUrl: (id: string) => new URL(`api/files/${encodeURIComponent(id)}`, hubUrl).href,

  tokens: () => answer(api.GET("/api/tokens")),
  createToken: (body: NewToken) => answer(api.POST("/api/tokens", { body })),
  rotateToken: (name: string) => answer(api.POST("/api/tokens/{name}/rotate", at({ name }))),
  revokeToken: (name: string) => answer(api.DELETE("/api/tokens/{name}", at({ name }))),
};

interface Reply<Data> {
  data?: Data;
  /** A reverse proxy's own errors are text. */
  error?: { error: string } | string;
  response: Response;
}

async function answer<Data>(call: Promise<Reply<Data>>): Promise<Data> {
  const { data, error, response } = await call.catch((cause: unknown) => {
    throw new Error("The hub cannot be reached. Try again when it is back.", { cause });
  });
  if (response.ok) return data as Data;
  const reason = typeof error === "object" ? error.error : `The hub answered with HTTP ${response.status}.`;
  throw new Refusal(response.status, reason);
}
