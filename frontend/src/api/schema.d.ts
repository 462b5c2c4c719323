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
        /** Pauses or resumes an agent. A member's or an agent's token may do so to its own. */
        patch: operations["pause_agent"];
        trace?: never;
    };
    "/api/agents/{id}/retire": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        /** Says that a worker is gone for good, so that its project's tasks no longer wait for it. A member's or an agent's token may do so to its own. */
        post: operations["retire_agent"];
        delete?: never;
        options?: never;
        head?: never;
        patch?: never;
        trace?: never;
    };
    "/api/agents/{id}/shared_with/{owner}": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        get?: never;
        put?: never;
        post?: never;
        /** Takes back the "always" that `owner`'s work was given in this agent's project. For the agent's owner, or an operator. */
        delete: operations["unshare_agent"];
        options?: never;
        head?: never;
        patch?: never;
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
        /** Counts of agents and tasks. An agent's token counts only the tasks of its agents. */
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
        /** The tasks, newest first. An agent's token sees only those of its agents, and a member's those of its owner. */
        get: operations["list_tasks"];
        put?: never;
        /** Delegates a task as a person. For members and operators. */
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
        /** Does to a task what its sender could, or accepts it. A member reaches their own tasks and their agents'. */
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
    "/api/tasks/{id}/log": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What a task's runs said and did, oldest first. */
        get: operations["task_log"];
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
        /** The tokens, without their secrets, and who has changed them. */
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
    "/api/usage": {
        parameters: {
            query?: never;
            header?: never;
            path?: never;
            cookie?: never;
        };
        /** What the tasks that have ended have used. An agent's token sees those that it sent or held. */
        get: operations["usage"];
        put?: never;
        post?: never;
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
        Acceptance: "once" | "always" | "decline";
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
            /** @description The branch of a worker's checkout, if its recipe lets it land changes there. */
            branch?: string | null;
            /**
             * Format: double
             * @description The most that a worker lets one task cost.
             */
            budget_usd?: number | null;
            capabilities: components["schemas"]["Capabilities"];
            /** @description The program behind the agent, such as `claude-code`. */
            client?: string | null;
            /**
             * @description Some of the commits that a worker has, by which a sender tells which it lacks. A worker that
             *     makes no worktrees names none.
             */
            commits?: string[];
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
            /** @description The person whose token that is. */
            owned_by: string;
            /** @description The name of the token that registered it. */
            owner: string;
            /** Format: date-time */
            paused_until?: string | null;
            project?: string | null;
            /** @description The agents that a worker can run, its default first. */
            providers?: string[];
            recipe?: components["schemas"]["RecipeSummary"] | null;
            /** @description Its repository's remote, or else a name made from its root commit. Clones have the same. */
            repository?: string | null;
            /** @description The other people, and the tokens, whose work it takes without asking its owner. */
            shared_with?: string[];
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
        /** @description The answer to one question or approval. */
        Answer: {
            /** Format: date-time */
            at: string;
            /** @description The reply to a question, or what the person added to a decision. */
            comment?: string | null;
            decision?: components["schemas"]["Decision"] | null;
            /** @description Who answered, written like a note's `from`. */
            from: string;
            /** @description The question that was answered. */
            question_id: string;
        };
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
            bundle?: components["schemas"]["FileId"] | null;
            check?: components["schemas"]["Check"] | null;
            /** Format: int32 */
            deletions: number;
            /** Format: int32 */
            files_changed: number;
            head: string;
            /** Format: int32 */
            insertions: number;
            patch?: components["schemas"]["FileId"] | null;
            /** @description The `repository` of the agent that made it. */
            repository?: string | null;
            review?: components["schemas"]["Review"] | null;
            /** @description It changes the script that the check runs. */
            touches_check?: boolean;
            /** @description It changes a test, so a check that passed may say less. */
            touches_tests?: boolean;
            /** @description Its pull request. */
            url?: string | null;
            whole_patch?: components["schemas"]["FileId"] | null;
        };
        /** @enum {string} */
        ChangeKind: "agent.online" | "agent.updated" | "agent.offline" | "task.created" | "task.updated" | "message.sent";
        /** @enum {string} */
        Check: "passed" | "failed";
        /** @enum {string} */
        Decision: "approve" | "approve_for_task" | "deny";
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
        Finding: {
            /** @description The check's command, or the reviewer's name. */
            by: string;
            is_good: boolean;
            /** @description The check's output, or the reviewer's words, if there were any. */
            text?: string | null;
        };
        /** @enum {string} */
        Grouping: "project" | "model" | "day";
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
            /** @description The name of the token that acted. Null for the hub, and for a step from format 1. */
            token?: string | null;
            type: components["schemas"]["ChangeKind"];
        };
        HistoryPage: {
            count: number;
            events: components["schemas"]["HistoryEntry"][];
            /** Format: int64 */
            next?: number | null;
        };
        IssuedToken: {
            /** @description The command to run on the other machine. Null for a viewer. */
            join?: string | null;
            name: string;
            /** @description Signs a browser in once, within 10 minutes, as `/#token=CODE`. */
            sign_in_code: string;
            /** @description It is not stored, so this is the only sight of it. */
            token: string;
        };
        /** @enum {string} */
        Land: "merge" | "pr";
        Landing: {
            action: components["schemas"]["Land"];
            /** @description The branch that the person was shown. The worker does nothing if its checkout is on another. */
            branch: string;
            /** @description What the worker did, or why it did nothing. */
            message?: string | null;
            state: components["schemas"]["LandingState"];
        };
        /** @enum {string} */
        LandingState: "requested" | "done" | "failed";
        /** @description One task's change, with all that another repository needs to get it. */
        Layer: {
            change: components["schemas"]["Change"];
            /** @description The bundles of both. */
            files: components["schemas"]["File"][];
            sent?: components["schemas"]["Sent"] | null;
            task: components["schemas"]["TaskId"];
            title: string;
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
        /** @enum {string} */
        LogKind: "text" | "tool" | "output" | "stderr" | "approval" | "status";
        LogLine: {
            kind: components["schemas"]["LogKind"];
            /**
             * Format: int64
             * @description The line's number, from 1. Where numbers are missing, a long log has lost lines.
             */
            seq: number;
            text: string;
            /** Format: date-time */
            time: string;
        };
        /** @description A part of a log, oldest line first. */
        LogPage: {
            count: number;
            lines: components["schemas"]["LogLine"][];
            /**
             * Format: int64
             * @description What to pass as `after`, while there are more.
             */
            next?: number | null;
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
        News: "assigned" | "note" | "answered" | "withdrawn" | "progress" | "ended" | "question" | "stalled" | "retried" | "landing" | "message";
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
        RanWith: {
            /** @description Null if the provider chose the model. */
            model?: string | null;
            /** @description `command` for a worker that runs a plain command. */
            provider: string;
        };
        /** @description What a worker's recipe and flags come to. */
        RecipeSummary: {
            check?: string | null;
            /** Format: double */
            daily_budget_usd?: number | null;
            /**
             * Format: int32
             * @description How many tasks it runs at once.
             */
            jobs: number;
            /** @description What a person may have it do with a change. */
            land?: components["schemas"]["Land"][] | null;
            reviewer?: string | null;
            setup?: string | null;
        };
        /** @enum {string} */
        Review: "waiting" | "landed" | "dismissed";
        /** @description A commit from the sender's checkout. */
        Sent: {
            /** @description The file with the commits that the worker lacks, if it lacks any. */
            bundle?: string | null;
            commit: string;
            /** @description If `commit` is a snapshot of uncommitted edits, the commit that those were made on. */
            parent?: string | null;
        };
        /** @description The sender's checkout when it delegated. */
        Source: {
            branch?: string | null;
            commit?: string | null;
            /** @description It had changes or commits that no remote has, which the holder cannot see unless they were `sent`. */
            unpushed: boolean;
        };
        /** @description The commit from which a worker started a task, and why that one. */
        Start: {
            commit: string;
            kind: components["schemas"]["StartKind"];
            /** @description Those of the task's `built_on` whose changes are in the commit. */
            tasks: components["schemas"]["TaskId"][];
        };
        /** @enum {string} */
        StartKind: "changes" | "working" | "named" | "project";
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
            answer?: components["schemas"]["Answer"] | null;
            /**
             * Format: int32
             * @description How many times it has been started.
             */
            attempt: number;
            /** @description What the conversation that is at work on it needs a person for, such as a permission dialog. */
            attention?: string | null;
            /** @description It is another person's work, and its agent is told nothing of it until `to_owner` accepts it. */
            awaits_acceptance?: boolean;
            /** @description It waits for an agent that is offline, or for one that could take it. */
            awaits_agent?: boolean;
            /** @description What its sender asked it to start from. */
            base?: string | null;
            /**
             * Format: double
             * @description The most that the sender lets it cost.
             */
            budget_usd?: number | null;
            /** @description The changes of the tasks that it follows, depends on or has as its `base`, oldest first. */
            built_on?: components["schemas"]["Layer"][];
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
            /**
             * Format: date-time
             * @description A task from format 1 has neither time.
             */
            ended_at?: string | null;
            files: components["schemas"]["File"][];
            followed_by?: components["schemas"]["TaskId"] | null;
            follows?: components["schemas"]["TaskId"] | null;
            from_agent?: components["schemas"]["AgentId"] | null;
            /** @description The sender's `project/name`, or `operator:` and the name of a person's token. */
            from_name: string;
            /** @description The person who sent it, or whose agent did. */
            from_owner: string;
            id: components["schemas"]["TaskId"];
            landing?: components["schemas"]["Landing"] | null;
            /** Format: int32 */
            max_attempts: number;
            model?: string | null;
            original?: components["schemas"]["TaskId"] | null;
            parent_task?: components["schemas"]["TaskId"] | null;
            /** @description The agent that the sender asked a worker to run. */
            provider?: string | null;
            question?: components["schemas"]["Question"] | null;
            ran_with?: components["schemas"]["RanWith"] | null;
            repeated_as?: components["schemas"]["TaskId"] | null;
            result?: string | null;
            sent?: components["schemas"]["Sent"] | null;
            skill?: string | null;
            source?: components["schemas"]["Source"] | null;
            /** @description Nothing has happened to it for a lease. Its notes say why. */
            stalled: boolean;
            start?: components["schemas"]["Start"] | null;
            /**
             * Format: date-time
             * @description When its latest attempt began.
             */
            started_at?: string | null;
            status: components["schemas"]["TaskStatus"];
            title: string;
            to_agent?: components["schemas"]["AgentId"] | null;
            to_name?: string | null;
            /** @description The owner of `to_agent`. */
            to_owner?: string | null;
            to_project?: string | null;
            /** Format: date-time */
            updated_at: string;
            usage?: components["schemas"]["Usage"] | null;
            verification?: components["schemas"]["Verification"] | null;
        };
        /** @description A task that was fetched: with its notes, and with what is unread about it. */
        TaskDetail: components["schemas"]["Task"] & {
            /** @description What to pass to `inbox.ack` after a peek. */
            inbox_id?: string | null;
            /** @description The last lines of its log, shortened, while it is open. */
            log?: components["schemas"]["LogLine"][];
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
            /** Format: date-time */
            expires_at?: string | null;
            name: string;
            /** @description The person whose token it is. */
            owner: string;
            /** @description The only projects that it reaches. Empty means all. */
            projects: string[];
            /**
             * @description `agent`, `member`, `operator` or `viewer`.
             * @enum {string}
             */
            role: "agent" | "member" | "operator" | "viewer";
        };
        TokenChange: {
            /** @description `created`, `rotated` or `revoked`. */
            action: string;
            /** Format: date-time */
            at: string;
            /** @description The name of the token that changed it. The hub's own machine is `local`. */
            by: string;
            /** @description The name of the token that was changed. */
            name: string;
            owner: string;
            role: string;
        };
        TokenList: {
            /** @description The newest 1,000, newest first. */
            changes: components["schemas"]["TokenChange"][];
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
        UsageGroup: components["schemas"]["UsageTotal"] & {
            /** @description A project, a model, or a day like `2027-01-31`. Null for the tasks that have none. */
            name?: string | null;
        };
        /** @description The reply of `GET /api/usage`. */
        UsageReport: {
            by: components["schemas"]["Grouping"];
            /** @description Days in their order, and anything else with the dearest first. */
            groups: components["schemas"]["UsageGroup"][];
            /**
             * Format: date-time
             * @description The start of the first day that counts, in UTC.
             */
            since: string;
            total: components["schemas"]["UsageTotal"];
        };
        UsageTotal: {
            /** Format: double */
            cost_usd: number;
            /** Format: int64 */
            input_tokens: number;
            /** Format: int64 */
            output_tokens: number;
            /**
             * Format: int64
             * @description How many have ended.
             */
            tasks: number;
        };
        /** @description What the check and the reviewer said of a task's work as it ended. */
        Verification: {
            check?: components["schemas"]["Finding"] | null;
            review?: components["schemas"]["Finding"] | null;
        };
        Whoami: {
            /** Format: date-time */
            expires_at?: string | null;
            /** @description Whether the hub wants a token of this caller. */
            guarded: boolean;
            /** @description The token's name. */
            name: string;
            /** @description The person whose token it is. */
            owner: string;
            /** @description The only projects that it reaches. Empty means all. */
            projects: string[];
            /**
             * @description `agent`, `member`, `operator` or `viewer`.
             * @enum {string}
             */
            role: "agent" | "member" | "operator" | "viewer";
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
    retire_agent: {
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
    unshare_agent: {
        parameters: {
            query?: never;
            header?: never;
            path: {
                id: string;
                owner: string;
            };
            cookie?: never;
        };
        requestBody?: never;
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
                stalled?: boolean;
                depends_on?: string;
                original?: string;
                review?: "waiting" | "landed" | "dismissed";
                since?: number;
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
                    /** @description For a worker: one of its providers, such as codex. */
                    provider?: string;
                    /** @description For a worker: the model. */
                    model?: string;
                    /** @description For a worker: the most that it may cost. */
                    budget_usd?: number;
                    /** @description For a worker: a branch, commit or task to start from. By default, your tree as it is. */
                    base?: string;
                    /** @description An ended task to revise, with the same agent and branch. */
                    follows?: string;
                    idempotency_key?: string;
                    repeats?: string;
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
                    /** @description Progress, a question or an answer. As its sender, also more instructions. */
                    note?: string;
                    /** @description Ids from POST /api/files. */
                    files?: string[];
                    /** @description As its sender, give it to this agent instead. */
                    to_agent?: string;
                    idempotency_key?: string;
                    question_id?: string;
                    only_note?: boolean;
                    decision?: components["schemas"]["Decision"];
                    review?: components["schemas"]["Review"];
                    land?: components["schemas"]["Land"];
                    accept?: components["schemas"]["Acceptance"];
                    branch?: string;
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
    task_log: {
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
            /** @description A page of its log */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["LogPage"];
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
                     * @description `agent` (the default), `member`, `operator` or `viewer`.
                     * @enum {string}
                     */
                    role?: "agent" | "member" | "operator" | "viewer";
                    /** @description The person whom it is for. By default, the owner of the token that makes it. */
                    owner?: string;
                    /** @description The only projects that it reaches. By default, all. */
                    projects?: string[];
                    /** @description How long it lasts, such as 30d. By default, until it is revoked. */
                    expires?: number;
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
    usage: {
        parameters: {
            query?: {
                since?: number;
                by?: "project" | "model" | "day";
            };
            header?: never;
            path?: never;
            cookie?: never;
        };
        requestBody?: never;
        responses: {
            /** @description The sums */
            200: {
                headers: {
                    [name: string]: unknown;
                };
                content: {
                    "application/json": components["schemas"]["UsageReport"];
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
