// Short names for the generated types.
import type { components, operations } from "./schema.d.ts";

type Schemas = components["schemas"];
type Body<Name extends "create_token" | "delegate_task" | "update_task"> =
  operations[Name]["requestBody"]["content"]["application/json"];

export type Acceptance = Schemas["Acceptance"];
export type Agent = Schemas["Agent"];
export type AgentStatus = Schemas["AgentStatus"];
export type Caller = Schemas["Whoami"];
export type Change = Schemas["Change"];
export type Finding = Schemas["Finding"];
export type Grouping = Schemas["Grouping"];
export type HistoryEntry = Schemas["HistoryEntry"];
export type IssuedToken = Schemas["IssuedToken"];
export type Land = Schemas["Land"];
export type LogLine = Schemas["LogLine"];
export type Link = Schemas["Link"];
export type Minute = Schemas["Minute"];
export type Question = Schemas["Question"];
export type Stats = Schemas["Stats"];
export type Task = Schemas["Task"];
export type TaskFile = Schemas["File"];
export type TaskStatus = Schemas["TaskStatus"];
export type Token = Schemas["Token"];
export type TokenChange = Schemas["TokenChange"];
export type UsageGroup = Schemas["UsageGroup"];
export type UsageTotal = Schemas["UsageTotal"];
export type Role = Token["role"];

/** The answer to a write, with whatever the hub remarks on it. */
export type NotedTask = Task & { notice?: string };
export type Delegation = Body<"delegate_task">;
export type NewToken = Body<"create_token">;
export type Decision = Schemas["Decision"];
export type TaskUpdate = Body<"update_task">;
export type TaskQuery = NonNullable<operations["list_tasks"]["parameters"]["query"]>;
