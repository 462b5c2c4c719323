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
2046386	local	shop		OFFLINE	0	\\x457c96f7f061b222499f55dfa1cb56b5	1798556076742	{"agent":{"id":"a-1yedj","name":"web","project":"shop","ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":[],"description":""},"current_task":null,"last_heartbeat":"2026-12-29T14:54:36.742Z","connected_at":"2026-12-29T14:54:36.704Z","owner":"local","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"web","instance":"w","dial":null,"connection":"457c96f7-f061-b222-499f-55dfa1cb56b5","channel":"Stream","replica":"1fe6036e-e707-4f36-b375-dc65c22ad355","presence":"Left","reported":"ONLINE","absent_since":"2026-12-29T14:54:36.742Z","allow_from":[]}
2327555	local	shop	\nsql\n	OFFLINE	0	\\x0de4898d3a8406025d7c5d8119c1548c	1798556076742	{"agent":{"id":"a-27103","name":"api","project":"shop","ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":["sql"],"description":""},"current_task":"t-5dpmk","last_heartbeat":"2026-12-29T14:54:36.742Z","connected_at":"2026-12-29T14:54:36.708Z","owner":"local","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"api","instance":null,"dial":null,"connection":"0de4898d-3a84-0602-5d7c-5d8119c1548c","channel":"Stream","replica":"1fe6036e-e707-4f36-b375-dc65c22ad355","presence":"Left","reported":"ONLINE","absent_since":"2026-12-29T14:54:36.742Z","allow_from":[]}
\.
COPY public.alerts (seq, record) FROM stdin;
\.
COPY public.chunks (blob, number, at, bytes) FROM stdin;
\\xe47c0801a0e6451bbdbce6851baade1e	0	1798556076971	\\x4120736d616c6c2066696c652e
\.
COPY public.events (task, seq, at, kind, actor, status, step, note) FROM stdin;
4707143	3	1798556076722	task.created	a-1yedj	PENDING	created	\N
4707143	4	1798556076726	task.updated	a-27103	DONE	ended	\\x612000206e6f7465
5692051	5	1798556076729	task.created	a-1yedj	PENDING	created	\N
5692051	6	1798556076733	task.updated	a-27103	INPUT_REQUIRED	asked	\\x5768696368207461626c653f
6946435	8	1798556076737	task.created	a-1yedj	PENDING	created	\N
\.
COPY public.facts (name, value) FROM stdin;
\.
COPY public.feed (number, at, record) FROM stdin;
\.
COPY public.files (id, owner, sha256, name, blob, uploaded_at, record) FROM stdin;
3390775	local	d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff	spec.txt	\\xe47c0801a0e6451bbdbce6851baade1e	1798556076719	{"file":{"id":"f-37f9q","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff"},"owner":"local","blob":"e47c0801-a0e6-451b-bdbc-e6851baade1e","uploaded_at":"2026-12-29T14:54:36.719Z"}
\.
COPY public.head (id, record) FROM stdin;
1	{"commits":1,"counters":{"last_id":8061762,"last_seq":11,"stats":{"total_agents":2,"online_agents":0,"offline_agents":2,"busy_agents":0,"total_tasks":3,"pending_tasks":1,"in_progress_tasks":0,"input_required_tasks":1,"completed_tasks":1,"failed_tasks":0,"cancelled_tasks":0}},"replicas":[]}
\.
COPY public.inbox (agent, subject, serial, news) FROM stdin;
2046386	4707143	4	ended
2046386	5692051	6	question
2046386	8061762	9	message
2327555	6946435	8	assigned
\.
COPY public.messages (id, from_agent, to_agent, at, record) FROM stdin;
8061762	2327555	2046386	1798556076740	{"id":"m-7p0t2","from_agent":"a-27103","from_name":"shop/api","to_agent":"a-1yedj","to_name":"shop/web","text":"Hello","delivery":"notified","at":"2026-12-29T14:54:36.740Z"}
\.
COPY public.receipts (actor, key, at, record) FROM stdin;
a-1yedj	\\x6b	1798556076737	{"fingerprint":"7677140bbcd199336d7af6f94b8eecad","task":"t-6kzm3","messages":[],"refusal":null,"at":"2026-12-29T14:54:36.737Z"}
\.
COPY public.sessions (connection, opened_at, record) FROM stdin;
\.
COPY public.task_files (file, task) FROM stdin;
3390775	4707143
3390775	5692051
\.
COPY public.tasks (id, from_agent, to_agent, to_do_by, status, ended_at, parent, held_up, record) FROM stdin;
4707143	2046386	2327555	\N	DONE	1798556076726	\N	0	{"task":{"id":"t-4fmt7","title":"Größe \\u0000","description":"","status":"DONE","result":"完成","from_agent":"a-1yedj","from_name":"shop/web","to_agent":"a-27103","to_name":"shop/api","to_project":null,"skill":null,"delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"deadline":null,"files":[{"id":"f-37f9q","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1yedj"},{"id":"f-37f9q","name":"t-4fmt7.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-27103"}],"change":{"base":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","head":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","branch":"agent-bridge/x","files_changed":1,"insertions":2,"deletions":3,"patch":"f-37f9q","review":"waiting","url":null},"source":{"branch":"main","commit":null,"unpushed":false},"usage":{"input_tokens":1,"output_tokens":null,"cost_usd":null},"created_at":"2026-12-29T14:54:36.722Z","updated_at":"2026-12-29T14:54:36.726Z"},"given_to":["a-27103"],"from_owner":"local","attempts":[{"agent":"a-27103","connection":"0de4898d-3a84-0602-5d7c-5d8119c1548c"}],"depth":1,"ancestors":[],"routed":false,"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T14:54:36.726Z","lease_from":"2026-12-29T14:54:36.726Z"}
5692051	2046386	2327555	\N	INPUT_REQUIRED	\N	\N	1	{"task":{"id":"t-5dpmk","title":"Asks","description":"","status":"INPUT_REQUIRED","result":null,"from_agent":"a-1yedj","from_name":"shop/web","to_agent":"a-27103","to_name":"shop/api","to_project":null,"skill":"sql","delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"question":{"id":"q-6","kind":"question","text":"Which table?","needs_person":false},"depends_on":["t-4fmt7"],"dependency_results":[{"id":"t-4fmt7","title":"Größe \\u0000","result":"完成","files":[{"id":"f-37f9q","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1yedj"},{"id":"f-37f9q","name":"t-4fmt7.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-27103"}]}],"parent_task":null,"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-29T14:54:36.729Z","updated_at":"2026-12-29T14:54:36.733Z"},"given_to":["a-27103"],"from_owner":"local","attempts":[{"agent":"a-27103","connection":"0de4898d-3a84-0602-5d7c-5d8119c1548c"}],"depth":1,"ancestors":[],"routed":true,"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T14:54:36.733Z","lease_from":"2026-12-29T14:54:36.733Z"}
6946435	2046386	2327555	2327555	PENDING	\N	\N	0	{"task":{"id":"t-6kzm3","title":"Waits","description":"","status":"PENDING","result":null,"from_agent":"a-1yedj","from_name":"shop/web","to_agent":"a-27103","to_name":"shop/api","to_project":null,"skill":null,"delivery":"notified","attempt":0,"max_attempts":1,"stalled":false,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-29T14:54:36.737Z","updated_at":"2026-12-29T14:54:36.737Z"},"given_to":["a-27103"],"from_owner":"local","attempts":[],"depth":1,"ancestors":[],"routed":false,"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T14:54:36.737Z","lease_from":"2026-12-29T14:54:36.737Z"}
\.
COPY public.tokens (folded_name, name, role, hash, created_at) FROM stdin;
laptop	Laptop	viewer	52b9437d3378ae175b14465cf14a1bb968e8bbd27cd38dffc6a83ab9b0e720cd	1798556076714
\.
COPY public.waits (id, opened_at, record) FROM stdin;
\.
ALTER TABLE ONLY public.agents
    ADD CONSTRAINT agents_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (seq);
ALTER TABLE ONLY public.chunks
    ADD CONSTRAINT chunks_pkey PRIMARY KEY (blob, number);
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
