// Generated from docs/openapi.json by `npm run types`. Do not edit.

export interface paths {
    "/api/activity": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Recent throughput and delegations. */
        get: operations["activity"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/agents": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The agents, oldest first. */
        get: operations["list_agents"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/agents/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** One agent. */
        get: operations["get_agent"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Pauses or resumes an agent. An agent's token may do so to its own. */
        patch: operations["pause_agent"];
        trace?: never;
    };
    "/api/files": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Stores the body as a file, whose id a task's `files` can then name. */
        post: operations["upload_file"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/files/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A file's bytes, always as a download. */
        get: operations["download_file"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/session": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Whom the hub takes the caller for. */
        get: operations["whoami"];
        put?: never;
        /** Opens a session for the caller's token or sign-in link, and sets it as a cookie. */
        post: operations["sign_in"];
        /** Ends the session, and removes its cookie. */
        delete: operations["sign_out"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/stats": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Counts of agents and tasks. */
        get: operations["stats"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tasks": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The tasks, newest first. An agent's token sees only those of its agents. */
        get: operations["list_tasks"];
        put?: never;
        /** Delegates a task as a person. Operators only. */
        post: operations["delegate_task"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tasks/{id}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** One task, with its notes. */
        get: operations["get_task"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        /** Does to any task what its sender could. Operators only. */
        patch: operations["update_task"];
        trace?: never;
    };
    "/api/tasks/{id}/events": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** A task's history, oldest first. */
        get: operations["task_history"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tasks/{id}/purge": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Removes a task's texts and files for good, and cancels it if it is open. Operators only. */
        post: operations["purge_task"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tokens": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** The tokens, without their secrets. */
        get: operations["list_tokens"];
        put?: never;
        /** Makes a token. */
        post: operations["create_token"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tokens/{name}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Ends a token, and closes its connections. */
        delete: operations["revoke_token"];
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/tokens/{name}/rotate": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Replaces a token's secret. Its agents stay its own. */
        post: operations["rotate_token"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/health": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Whether the hub can write. It needs no token. */
        get: operations["health"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/metrics": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** Metrics for Prometheus. */
        get: operations["metrics"];
        put?: never;
        post?: never;
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
}
export type webhooks = Record<string, never>;
export interface components {
    schemas: {
        /** @enum {string} */
        Accepts: "all" | "direct" | "replies";
        Activity: {
            /** @description Among the newest 500 tasks. */
            links: components["schemas"]["Link"][];
            /** @description The last 30 minutes, oldest first. */
            throughput: components["schemas"]["Minute"][];
        };
        Agent: {
            accepts: components["schemas"]["Accepts"];
            /** @description What it needs a person for. */
            attention?: string | null;
            capabilities: components["schemas"]["Capabilities"];
            /** @description The program behind the agent, such as `claude-code`. */
            client?: string | null;
            /** Format: date-time */
            connected_at: string;
            current_task?: components["schemas"]["TaskId"] | null;
            id: components["schemas"]["AgentId"];
            /** @description The address that the hub saw. */
            ip: string;
            /** @description It works unattended, on one task in each run. */
            is_worker: boolean;
            /** Format: date-time */
            last_heartbeat: string;
            machine?: string | null;
            /** @description Unique in its project, regardless of case. */
            name: string;
            /** @description The name of the token that registered it. */
            owner: string;
            /** Format: date-time */
            paused_until?: string | null;
            project?: string | null;
            /** @description Its repository's remote, or else a name made from its root commit. Clones have the same. */
            repository?: string | null;
            status: components["schemas"]["AgentStatus"];
            /** @description How it can be made to start a turn, if at all. */
            wake?: string | null;
        };
        AgentId: string;
        AgentPage: {
            agents: components["schemas"]["Agent"][];
            /** @description The entries in this page. */
            count: number;
            next?: components["schemas"]["AgentId"] | null;
        };
        /** @enum {string} */
        AgentStatus: "ONLINE" | "BUSY" | "IDLE" | "OFFLINE";
        Capabilities: {
            description: string;
            mcp_servers: string[];
            skills: string[];
        };
        /** @description What a task did to a repository. */
        Change: {
            /** @description The commit that the patch applies to. */
            base: string;
            /** @description The branch that has `head`, in the worker's repository. */
            branch: string;
            /** Format: int32 */
            deletions: number;
            /** Format: int32 */
            files_changed: number;
            head: string;
            /** Format: int32 */
            insertions: number;
            patch?: components["schemas"]["FileId"] | null;
            review?: components["schemas"]["Review"] | null;
            /** @description Its pull request. */
            url?: string | null;
        };
        /** @enum {string} */
        ChangeKind: "agent.online" | "agent.updated" | "agent.offline" | "task.created" | "task.updated" | "message.sent";
        /** @enum {string} */
        Delivery: "queued" | "notified" | "read";
        DependencyResult: {
            files: components["schemas"]["File"][];
            id: components["schemas"]["TaskId"];
            result?: string | null;
            title: string;
        };
        /** @description A refusal. Its reader is often a model, so the message says what to do next. */
        Error: {
            error: string;
            kind: components["schemas"]["ErrorKind"];
        };
        /** @enum {string} */
        ErrorKind: "invalid_params" | "not_registered" | "agent_not_found" | "task_not_found" | "forbidden" | "conflict" | "limit" | "unavailable";
        File: {
            /** @description On a task, who attached it, written like a note's `from`. */
            from?: string | null;
            id: components["schemas"]["FileId"];
            name: string;
            /** @description In lower-case hexadecimal. */
            sha256: string;
            /**
             * Format: int64
             * @description In bytes.
             */
            size: number;
        };
        FileId: string;
        Health: {
            /** @description `ok` or `unavailable`. */
            status: string;
        };
        /** @description One step in a task's life. */
        HistoryEntry: {
            /** @description An agent's id, `operator:` and the name of a person's token, or `hub`. */
            actor: string;
            /** Format: date-time */
            at: string;
            note?: string | null;
            /** Format: int64 */
            seq: number;
            /** @description The status after this step. */
            status: components["schemas"]["TaskStatus"];
            /** @description What happened, in a word or two: `created`, `read`, `started`, `ended` and so on. */
            step: string;
            type: components["schemas"]["ChangeKind"];
        };
        HistoryPage: {
            count: number;
            events: components["schemas"]["HistoryEntry"][];
            /** Format: int64 */
            next?: number | null;
        };
        IssuedToken: {
            /** @description The command to run on the other machine. */
            join: string;
            name: string;
            /** @description Signs a browser in once, within 10 minutes, as `/#token=CODE`. */
            sign_in_code: string;
            /** @description It is not stored, so this is the only sight of it. */
            token: string;
        };
        Link: {
            from_agent?: components["schemas"]["AgentId"] | null;
            from_name: string;
            /** Format: int64 */
            open: number;
            /** Format: int64 */
            tasks: number;
            to_agent: components["schemas"]["AgentId"];
            to_name: string;
        };
        Minute: {
            /** Format: date-time */
            at: string;
            /** Format: int64 */
            cancelled: number;
            /** Format: int64 */
            done: number;
            /** Format: int64 */
            failed: number;
        };
        /** @enum {string} */
        News: "assigned" | "note" | "answered" | "withdrawn" | "progress" | "ended" | "question" | "stalled" | "retried" | "message";
        Note: {
            /** Format: date-time */
            at: string;
            /** @description An agent's id, `operator:` and the name of a person's token, or `hub`. */
            from: string;
            text: string;
        };
        /** @description What the holder of a task is waiting to hear. */
        Question: {
            id: string;
            kind: components["schemas"]["QuestionKind"];
            /** @description It is an approval, a person sent the task, or the sender has not answered for a lease. */
            needs_person: boolean;
            text: string;
        };
        /** @enum {string} */
        QuestionKind: "question" | "approval";
        /** @enum {string} */
        Review: "waiting" | "landed" | "dismissed";
        /** @description The sender's checkout when it delegated. */
        Source: {
            branch?: string | null;
            commit?: string | null;
            /** @description It had changes or commits that no remote has, which the holder cannot see. */
            unpushed: boolean;
        };
        Stats: {
            /** Format: int64 */
            busy_agents: number;
            /** Format: int64 */
            cancelled_tasks: number;
            /** Format: int64 */
            completed_tasks: number;
            /** Format: int64 */
            failed_tasks: number;
            /** Format: int64 */
            in_progress_tasks: number;
            /** Format: int64 */
            input_required_tasks: number;
            /** Format: int64 */
            offline_agents: number;
            /**
             * Format: int64
             * @description All that are not OFFLINE.
             */
            online_agents: number;
            /** Format: int64 */
            pending_tasks: number;
            /** Format: int64 */
            total_agents: number;
            /** Format: int64 */
            total_tasks: number;
        };
        /** @description The long texts are shared, so a copy costs the same whatever their size. */
        Task: {
            /**
             * Format: int32
             * @description How many times it has been started.
             */
            attempt: number;
            change?: components["schemas"]["Change"] | null;
            /** Format: date-time */
            created_at: string;
            /** Format: date-time */
            deadline?: string | null;
            /** @description How far the latest news for `to_agent` has got: the offer, an answer or a cancellation. */
            delivery: components["schemas"]["Delivery"];
            /** @description Those of `depends_on` that are DONE so far. */
            dependency_results: components["schemas"]["DependencyResult"][];
            depends_on: components["schemas"]["TaskId"][];
            description: string;
            files: components["schemas"]["File"][];
            from_agent?: components["schemas"]["AgentId"] | null;
            /** @description The sender's `project/name`, or `operator:` and the name of a person's token. */
            from_name: string;
            id: components["schemas"]["TaskId"];
            /** Format: int32 */
            max_attempts: number;
            parent_task?: components["schemas"]["TaskId"] | null;
            question?: components["schemas"]["Question"] | null;
            result?: string | null;
            skill?: string | null;
            source?: components["schemas"]["Source"] | null;
            /** @description Nothing has happened to it for a lease. Its notes say why. */
            stalled: boolean;
            status: components["schemas"]["TaskStatus"];
            title: string;
            to_agent?: components["schemas"]["AgentId"] | null;
            to_name?: string | null;
            to_project?: string | null;
            /** Format: date-time */
            updated_at: string;
            usage?: components["schemas"]["Usage"] | null;
        };
        /** @description A task that was fetched: with its notes, and with what is unread about it. */
        TaskDetail: components["schemas"]["Task"] & {
            /** @description What to pass to `inbox.ack` after a peek. */
            inbox_id?: string | null;
            news?: components["schemas"]["News"] | null;
            /** @description Oldest first. */
            notes: components["schemas"]["Note"][];
        };
        TaskId: string;
        TaskPage: {
            /** @description The entries in this page. */
            count: number;
            next?: components["schemas"]["TaskId"] | null;
            tasks: components["schemas"]["Task"][];
        };
        /** @enum {string} */
        TaskStatus: "PENDING" | "IN_PROGRESS" | "INPUT_REQUIRED" | "DONE" | "FAILED" | "CANCELLED";
        Token: {
            /** Format: date-time */
            created_at: string;
            name: string;
            /**
             * @description `agent`, `operator` or `viewer`.
             * @enum {string}
             */
            role: "agent" | "operator" | "viewer";
        };
        TokenList: {
            tokens: components["schemas"]["Token"][];
        };
        /** @description What doing the task cost, where that is known. */
        Usage: {
            /** Format: double */
            cost_usd?: number | null;
            /** Format: int64 */
            input_tokens?: number | null;
            /** Format: int64 */
            output_tokens?: number | null;
        };
        Whoami: {
            /** @description Whether the hub wants a token of this caller. */
            guarded: boolean;
            /** @description The token's name. */
            name: string;
            /**
             * @description `agent`, `operator` or `viewer`.
             * @enum {string}
             */
            role: "agent" | "operator" | "viewer";
            /** @description The hub's version. */
            version: string;
        };
    };
    responses: never;
    parameters: never;
    requestBodies: never;
    headers: never;
    pathItems: never;
}
export type $defs = Record<string, never>;
export interface operations {
    activity: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The activity */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Activity"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    list_agents: {
        parameters: {
            query?: {
                project?: string;
                skill?: string;
                status?: "ONLINE" | "BUSY" | "IDLE" | "OFFLINE";
                limit?: number;
                after?: string;
                live?: boolean;
                needs_attention?: boolean;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page of agents */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["AgentPage"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    get_agent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The agent */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Agent"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    pause_agent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": {
                    /**
                     * Format: date-time
                     * @description No new tasks until this RFC 3339 time. A past time resumes.
                     */
                    paused_until: string;
                };
            };
        };
        responses: {
            /** @description The agent as it now stands */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Agent"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    upload_file: {
        parameters: {
            query: {
                name: string;
                sha256?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/octet-stream": string;
            };
        };
        responses: {
            /** @description The file */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["File"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    download_file: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The bytes */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/octet-stream": string;
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    whoami: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The caller */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Whoami"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    sign_in: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The caller */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Whoami"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    sign_out: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description Signed out */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    stats: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The counts */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Stats"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    list_tasks: {
        parameters: {
            query?: {
                from_agent?: string;
                to_agent?: string;
                status?: "PENDING" | "IN_PROGRESS" | "INPUT_REQUIRED" | "DONE" | "FAILED" | "CANCELLED";
                parent_task?: string;
                held_up?: boolean;
                q?: string;
                limit?: number;
                after?: string;
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page of tasks */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskPage"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    delegate_task: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": {
                    /** @description One line. */
                    title: string;
                    /** @description All that the other agent needs: it sees nothing of your conversation. */
                    description?: string;
                    /** @description An agent's id, name or project/name. */
                    to_agent?: string;
                    /** @description Instead of to_agent: any agent of this project. */
                    to_project?: string;
                    /** @description Instead of to_agent: any agent with this skill. */
                    skill?: string;
                    /** @description Tasks that must be DONE first. It gets their results. */
                    depends_on?: string[];
                    /** @description The task that this is part of. Cancelling that cancels this. */
                    parent_task?: string;
                    /** @description Fail it if it has not ended by then. */
                    timeout_seconds?: number;
                    /** @description Above 1, started work may be redone if its agent vanishes. */
                    max_attempts?: number;
                    /** @description Ids from POST /api/files. */
                    files?: string[];
                    idempotency_key?: string;
                };
            };
        };
        responses: {
            /** @description The new task */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Task"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    get_task: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The task */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TaskDetail"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    update_task: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": {
                    /** @enum {string} */
                    status?: "PENDING" | "IN_PROGRESS" | "INPUT_REQUIRED" | "DONE" | "FAILED" | "CANCELLED";
                    /** @description With DONE, the whole answer for the sender. With FAILED, why. */
                    result?: string;
                    /** @description Progress, a question or an answer. */
                    note?: string;
                    /** @description Ids from POST /api/files. */
                    files?: string[];
                    /** @description As its sender, give it to this agent instead. */
                    to_agent?: string;
                    idempotency_key?: string;
                    question_id?: string;
                };
            };
        };
        responses: {
            /** @description The task as it now stands */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Task"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    task_history: {
        parameters: {
            query?: {
                after?: number;
            };
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description A page of its history */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["HistoryPage"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    purge_task: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description What is left of the task */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Task"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    list_tokens: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The tokens */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["TokenList"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    create_token: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody: {
            content: {
                "application/json": {
                    name: string;
                    /**
                     * @description `agent` (the default), `operator` or `viewer`.
                     * @enum {string}
                     */
                    role?: "agent" | "operator" | "viewer";
                };
            };
        };
        responses: {
            /** @description The token */
            201: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["IssuedToken"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    revoke_token: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description It is revoked */
            204: {
                headers: {
                    [name: string]: unknown;
                };
                content?: never;
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    rotate_token: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                name: string;
            };
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The token */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["IssuedToken"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    health: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The hub is working */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description The hub cannot write */
            503: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Health"];
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
    metrics: {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The metrics */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/openmetrics-text": string;
                };
            };
            /** @description A refusal */
            default: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["Error"];
                };
            };
        };
    };
}
