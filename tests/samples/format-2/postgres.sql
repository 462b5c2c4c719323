SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.agent_bridge (
    format bigint NOT NULL
);
ALTER TABLE ONLY public.agent_bridge REPLICA IDENTITY FULL;
CREATE TABLE public.agents (
    id bigint NOT NULL,
    owner text NOT NULL,
    project text NOT NULL,
    skills text NOT NULL,
    status text NOT NULL,
    needs_attention bigint NOT NULL,
    connection bytea,
    absent_since bigint,
    record text NOT NULL
);
CREATE TABLE public.alerts (
    seq bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.chunks (
    blob bytea NOT NULL,
    number bigint NOT NULL,
    at bigint NOT NULL,
    bytes bytea NOT NULL
);
ALTER TABLE ONLY public.chunks ALTER COLUMN bytes SET STORAGE EXTERNAL;
CREATE TABLE public.dependents (
    task bigint NOT NULL,
    dependent bigint NOT NULL
);
CREATE TABLE public.events (
    task bigint NOT NULL,
    seq bigint NOT NULL,
    at bigint NOT NULL,
    kind text NOT NULL,
    actor text NOT NULL,
    status text NOT NULL,
    step text NOT NULL,
    note bytea
);
CREATE TABLE public.facts (
    name text NOT NULL,
    value text NOT NULL
);
CREATE TABLE public.feed (
    number bigint NOT NULL,
    at bigint NOT NULL,
    record text NOT NULL
);
ALTER TABLE ONLY public.feed ALTER COLUMN record SET STORAGE EXTERNAL;
CREATE TABLE public.files (
    id bigint NOT NULL,
    owner text NOT NULL,
    sha256 text NOT NULL,
    name text NOT NULL,
    blob bytea NOT NULL,
    uploaded_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.head (
    id bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.inbox (
    agent bigint NOT NULL,
    subject bigint NOT NULL,
    serial bigint NOT NULL,
    news text NOT NULL
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    from_agent bigint NOT NULL,
    to_agent bigint NOT NULL,
    at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.receipts (
    actor text NOT NULL,
    key bytea NOT NULL,
    at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.sessions (
    connection bytea NOT NULL,
    opened_at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.shared_results (
    task bigint NOT NULL,
    result bytea NOT NULL
);
CREATE TABLE public.sign_ins (
    hash text NOT NULL,
    kind text NOT NULL,
    token text NOT NULL,
    expires_at bigint NOT NULL
);
CREATE TABLE public.task_files (
    file bigint NOT NULL,
    task bigint NOT NULL
);
CREATE TABLE public.tasks (
    id bigint NOT NULL,
    from_agent bigint,
    to_agent bigint,
    to_do_by bigint,
    status text NOT NULL,
    ended_at bigint,
    parent bigint,
    held_up bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.tokens (
    folded_name text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hash text NOT NULL,
    created_at bigint NOT NULL
);
CREATE TABLE public.waits (
    id bytea NOT NULL,
    opened_at bigint NOT NULL,
    record text NOT NULL
);
COPY public.agent_bridge (format) FROM stdin;
2
\.
COPY public.agents (id, owner, project, skills, status, needs_attention, connection, absent_since, record) FROM stdin;
1592748	local	shop		OFFLINE	0	\\xec2f56c5c0362fed86e8911967248021	1798560168918	{"agent":{"id":"a-1gkdc","name":"web","project":"shop","repository":null,"is_worker":false,"ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":[],"description":""},"current_task":null,"last_heartbeat":"2026-12-29T16:02:48.918Z","connected_at":"2026-12-29T16:02:48.810Z","owner":"local","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"web","instance":"w","dial":null,"connection":"ec2f56c5-c036-2fed-86e8-911967248021","channel":"Stream","replica":"373a3b44-8cd4-496b-aaef-81c9c7cbb7bc","presence":"Left","reported":"ONLINE","absent_since":"2026-12-29T16:02:48.918Z","allow_from":[],"repository":null,"imposed_pause":null}
2526336	local	shop	\nsql\n	OFFLINE	0	\\xaf10379f3a0a4e81f6a27779b4bb843d	1798560168918	{"agent":{"id":"a-2d340","name":"api","project":"shop","repository":"example.com/shop","is_worker":false,"ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":["sql"],"description":""},"current_task":"t-5qz48","last_heartbeat":"2026-12-29T16:02:48.918Z","connected_at":"2026-12-29T16:02:48.821Z","owner":"local","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"api","instance":null,"dial":null,"connection":"af10379f-3a0a-4e81-f6a2-7779b4bb843d","channel":"Stream","replica":"373a3b44-8cd4-496b-aaef-81c9c7cbb7bc","presence":"Left","reported":"ONLINE","absent_since":"2026-12-29T16:02:48.918Z","allow_from":[],"repository":{"remote":"example.com/shop","root":null,"folder":null},"imposed_pause":null}
\.
COPY public.alerts (seq, record) FROM stdin;
\.
COPY public.chunks (blob, number, at, bytes) FROM stdin;
\\x2523681872234dffaf3834da72dbb07e	0	1798560169333	\\x4120736d616c6c2066696c652e
\.
COPY public.dependents (task, dependent) FROM stdin;
4268865	6028424
\.
COPY public.events (task, seq, at, kind, actor, status, step, note) FROM stdin;
4268865	3	1798560168865	task.created	a-1gkdc	PENDING	created	\N
4268865	4	1798560168873	task.updated	a-2d340	DONE	ended	\\x612000206e6f7465
6028424	5	1798560168885	task.created	a-1gkdc	PENDING	created	\N
6028424	6	1798560168898	task.updated	a-2d340	INPUT_REQUIRED	asked	\\x5768696368207461626c653f
6512293	8	1798560168905	task.created	a-1gkdc	PENDING	created	\N
\.
COPY public.facts (name, value) FROM stdin;
address	{"url":"http://127.0.0.1:24333","pin":null,"local_url":null}
\.
COPY public.feed (number, at, record) FROM stdin;
\.
COPY public.files (id, owner, sha256, name, blob, uploaded_at, record) FROM stdin;
3152956	local	d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff	spec.txt	\\x2523681872234dffaf3834da72dbb07e	1798560168856	{"file":{"id":"f-3071w","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff"},"owner":"local","blob":"25236818-7223-4dff-af38-34da72dbb07e","uploaded_at":"2026-12-29T16:02:48.856Z"}
\.
COPY public.head (id, record) FROM stdin;
1	{"commits":1,"counters":{"last_id":7560004,"last_seq":11,"stats":{"total_agents":2,"online_agents":0,"offline_agents":2,"busy_agents":0,"total_tasks":3,"pending_tasks":1,"in_progress_tasks":0,"input_required_tasks":1,"completed_tasks":1,"failed_tasks":0,"cancelled_tasks":0}},"replicas":[]}
\.
COPY public.inbox (agent, subject, serial, news) FROM stdin;
1592748	4268865	4	ended
1592748	6028424	6	question
1592748	7560004	9	message
2526336	6512293	8	assigned
\.
COPY public.messages (id, from_agent, to_agent, at, record) FROM stdin;
7560004	2526336	1592748	1798560168912	{"id":"m-76pt4","from_agent":"a-2d340","from_name":"shop/api","to_agent":"a-1gkdc","to_name":"shop/web","text":"Hello","delivery":"notified","at":"2026-12-29T16:02:48.912Z"}
\.
COPY public.receipts (actor, key, at, record) FROM stdin;
a-1gkdc	\\x6b	1798560168905	{"fingerprint":"7677140bbcd199336d7af6f94b8eecad","task":"t-66qn5","messages":[],"refusal":null,"at":"2026-12-29T16:02:48.905Z"}
\.
COPY public.sessions (connection, opened_at, record) FROM stdin;
\.
COPY public.shared_results (task, result) FROM stdin;
4268865	\\xe5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890
\.
COPY public.sign_ins (hash, kind, token, expires_at) FROM stdin;
\.
COPY public.task_files (file, task) FROM stdin;
3152956	4268865
3152956	6028424
\.
COPY public.tasks (id, from_agent, to_agent, to_do_by, status, ended_at, parent, held_up, record) FROM stdin;
4268865	1592748	2526336	\N	DONE	1798560168873	\N	0	{"task":{"id":"t-428t1","title":"Größe \\u0000","description":"","status":"DONE","result":"完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成","from_agent":"a-1gkdc","from_name":"shop/web","to_agent":"a-2d340","to_name":"shop/api","to_project":null,"skill":null,"delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"deadline":null,"files":[{"id":"f-3071w","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1gkdc"},{"id":"f-3071w","name":"t-428t1.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2d340"}],"change":{"base":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","head":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","branch":"agent-bridge/x","files_changed":1,"insertions":2,"deletions":3,"patch":"f-3071w","review":"waiting","url":null},"source":{"branch":"main","commit":null,"unpushed":false},"usage":{"input_tokens":1,"output_tokens":null,"cost_usd":null},"created_at":"2026-12-29T16:02:48.865Z","updated_at":"2026-12-29T16:02:48.873Z"},"given_to":["a-2d340"],"from_owner":"local","attempts":[{"agent":"a-2d340","connection":"af10379f-3a0a-4e81-f6a2-7779b4bb843d"}],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T16:02:48.873Z","lease_from":"2026-12-29T16:02:48.873Z","is_restarted":false,"shared_results":[],"is_purged":false}
6028424	1592748	2526336	\N	INPUT_REQUIRED	\N	\N	1	{"task":{"id":"t-5qz48","title":"Asks","description":"","status":"INPUT_REQUIRED","result":null,"from_agent":"a-1gkdc","from_name":"shop/web","to_agent":"a-2d340","to_name":"shop/api","to_project":null,"skill":"sql","delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"question":{"id":"q-6","kind":"question","text":"Which table?","needs_person":false},"depends_on":["t-428t1"],"dependency_results":[{"id":"t-428t1","title":"Größe \\u0000","result":null,"files":[{"id":"f-3071w","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1gkdc"},{"id":"f-3071w","name":"t-428t1.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2d340"}]}],"parent_task":null,"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-29T16:02:48.885Z","updated_at":"2026-12-29T16:02:48.898Z"},"given_to":["a-2d340"],"from_owner":"local","attempts":[{"agent":"a-2d340","connection":"af10379f-3a0a-4e81-f6a2-7779b4bb843d"}],"depth":1,"ancestors":[],"routed":true,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T16:02:48.898Z","lease_from":"2026-12-29T16:02:48.898Z","is_restarted":false,"shared_results":[["t-428t1",4200]],"is_purged":false}
6512293	1592748	2526336	2526336	PENDING	\N	\N	0	{"task":{"id":"t-66qn5","title":"Waits","description":"","status":"PENDING","result":null,"from_agent":"a-1gkdc","from_name":"shop/web","to_agent":"a-2d340","to_name":"shop/api","to_project":null,"skill":null,"delivery":"notified","attempt":0,"max_attempts":1,"stalled":false,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-29T16:02:48.905Z","updated_at":"2026-12-29T16:02:48.905Z"},"given_to":["a-2d340"],"from_owner":"local","attempts":[],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T16:02:48.905Z","lease_from":"2026-12-29T16:02:48.905Z","is_restarted":false,"shared_results":[],"is_purged":false}
\.
COPY public.tokens (folded_name, name, role, hash, created_at) FROM stdin;
laptop	Laptop	viewer	b32fcecef3c1c8d153eff5487d19894bbb037c1b645fac11fb835bdb91514a6e	1798560168829
\.
COPY public.waits (id, opened_at, record) FROM stdin;
\.
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (blob, number);
ALTER TABLE ONLY public.dependents
    ADD CONSTRAINT dependents_pkey PRIMARY KEY (task, dependent);
ALTER TABLE ONLY public.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (task, seq);
ALTER TABLE ONLY public.facts
    ADD CONSTRAINT facts_pkey PRIMARY KEY (name);
ALTER TABLE ONLY public.feed
    ADD CONSTRAINT feed_pkey PRIMARY KEY (number);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_blob_key UNIQUE (blob);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.files
    ADD CONSTRAINT files_sha256_owner_name_key UNIQUE (sha256, owner, name);
ALTER TABLE ONLY public.head
    ADD CONSTRAINT head_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.inbox
    ADD CONSTRAINT inbox_pkey PRIMARY KEY (agent, subject);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT receipts_pkey PRIMARY KEY (actor, key);
ALTER TABLE ONLY public.sessions
    ADD CONSTRAINT sessions_pkey PRIMARY KEY (connection);
ALTER TABLE ONLY public.shared_results
    ADD CONSTRAINT shared_results_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.sign_ins
    ADD CONSTRAINT sign_ins_pkey PRIMARY KEY (hash);
ALTER TABLE ONLY public.task_files
    ADD CONSTRAINT task_files_pkey PRIMARY KEY (file, task);
ALTER TABLE ONLY public.tasks
    ADD CONSTRAINT tasks_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (folded_name);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (id);
CREATE INDEX agents_by_owner ON public.agents USING btree (owner);
CREATE INDEX messages_by_receiver ON public.messages USING btree (to_agent, id);
CREATE INDEX messages_by_sender ON public.messages USING btree (from_agent, id);
CREATE INDEX receipts_by_age ON public.receipts USING btree (at);
CREATE INDEX task_files_by_task ON public.task_files USING btree (task);
CREATE INDEX tasks_by_assignee ON public.tasks USING btree (to_agent, id, from_agent);
CREATE INDEX tasks_by_end ON public.tasks USING btree (ended_at, status) WHERE (ended_at IS NOT NULL);
CREATE INDEX tasks_by_parent ON public.tasks USING btree (parent, id) WHERE (parent IS NOT NULL);
CREATE INDEX tasks_by_sender ON public.tasks USING btree (from_agent, id);
CREATE INDEX tasks_by_status ON public.tasks USING btree (status, id, from_agent, to_agent);
CREATE INDEX tasks_held_up ON public.tasks USING btree (id) WHERE (held_up = 1);
CREATE INDEX tasks_to_do ON public.tasks USING btree (to_do_by) WHERE (to_do_by IS NOT NULL);
CREATE INDEX waits_by_age ON public.waits USING btree (opened_at);
