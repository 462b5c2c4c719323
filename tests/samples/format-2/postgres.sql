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
    record text NOT NULL,
    owned_by text DEFAULT 'hub-owner'::text NOT NULL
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
    note bytea,
    token text,
    cost bigint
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
    record text NOT NULL,
    token text,
    cost bigint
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
CREATE TABLE public.ledger (
    day bigint NOT NULL,
    project text NOT NULL,
    model text NOT NULL,
    sender text NOT NULL,
    holder text NOT NULL,
    sender_owner text NOT NULL,
    holder_owner text NOT NULL,
    tasks bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    micro_usd bigint NOT NULL
);
CREATE TABLE public.log_lines (
    task bigint NOT NULL,
    seq bigint NOT NULL,
    token text,
    cost bigint,
    at bigint NOT NULL,
    kind text NOT NULL,
    text bytea NOT NULL
);
CREATE TABLE public.messages (
    id bigint NOT NULL,
    from_agent bigint NOT NULL,
    to_agent bigint NOT NULL,
    at bigint NOT NULL,
    record text NOT NULL,
    token text,
    cost bigint
);
CREATE TABLE public.postings (
    id bigint NOT NULL,
    bytes bytea NOT NULL
);
CREATE TABLE public.receipts (
    key bytea NOT NULL,
    actor text NOT NULL,
    token text,
    cost bigint,
    at bigint NOT NULL,
    record text NOT NULL
);
CREATE TABLE public.segments (
    id bigint NOT NULL,
    oldest bigint NOT NULL,
    newest bigint NOT NULL
);
CREATE TABLE public.sessions (
    connection bytea NOT NULL,
    opened_at bigint NOT NULL,
    record text NOT NULL,
    token text,
    cost bigint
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
    record text NOT NULL,
    review text,
    original bigint,
    project text,
    person text,
    withheld bigint DEFAULT 0 NOT NULL
);
CREATE TABLE public.token_changes (
    id bytea NOT NULL,
    at bigint NOT NULL,
    action text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    owner text NOT NULL,
    actor text NOT NULL
);
CREATE TABLE public.tokens (
    folded_name text NOT NULL,
    name text NOT NULL,
    role text NOT NULL,
    hash text NOT NULL,
    created_at bigint NOT NULL,
    owner text DEFAULT 'hub-owner'::text NOT NULL,
    projects text DEFAULT '[]'::text NOT NULL,
    expires_at bigint
);
CREATE TABLE public.unindexed (
    task bigint NOT NULL,
    seq bigint NOT NULL,
    weight bigint NOT NULL
);
CREATE TABLE public.waits (
    id bytea NOT NULL,
    opened_at bigint NOT NULL,
    record text NOT NULL,
    token text,
    cost bigint
);
COPY public.agent_bridge (format) FROM stdin;
2
\.
COPY public.agents (id, owner, project, skills, status, needs_attention, connection, absent_since, record, owned_by) FROM stdin;
1456854	local	shop		OFFLINE	0	\\xbc0087ca5a0bbc312ea3a32bed1d7e7e	1798711820984	{"agent":{"id":"a-1cepp","name":"web","project":"shop","repository":null,"is_worker":false,"ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":[],"description":""},"current_task":null,"last_heartbeat":"2026-12-31T10:10:20.984Z","connected_at":"2026-12-31T10:10:20.868Z","owner":"local","owned_by":"hub-owner","shared_with":["ann"],"wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"web","instance":"w","dial":null,"connection":"bc0087ca-5a0b-bc31-2ea3-a32bed1d7e7e","channel":"Stream","replica":"590e021c-626e-41fe-8da0-d302d13a03ee","presence":"Left","reported":"ONLINE","absent_since":"2026-12-31T10:10:20.984Z","allow_from":["ann"],"allows_own":true,"guests":[],"repository":null,"imposed_pause":null}	hub-owner
2912718	local	shop	\nsql\n	OFFLINE	0	\\x87ef97bd9f109cf62158c70489166833	1798711820985	{"agent":{"id":"a-2rwee","name":"api","project":"shop","repository":"example.com/shop","is_worker":false,"providers":["claude"],"budget_usd":5.0,"commits":["aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa"],"recipe":{"jobs":1,"setup":null,"check":"make","reviewer":null,"daily_budget_usd":null,"land":["merge"]},"branch":"main","ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":["sql"],"description":""},"current_task":"t-5n2e2","last_heartbeat":"2026-12-31T10:10:20.985Z","connected_at":"2026-12-31T10:10:20.902Z","owner":"local","owned_by":"hub-owner","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"api","instance":null,"dial":null,"connection":"87ef97bd-9f10-9cf6-2158-c70489166833","channel":"Stream","replica":"590e021c-626e-41fe-8da0-d302d13a03ee","presence":"Left","reported":"ONLINE","absent_since":"2026-12-31T10:10:20.985Z","allow_from":[],"allows_own":false,"guests":[],"repository":{"remote":"example.com/shop","root":null,"folder":null},"imposed_pause":null}	hub-owner
\.
COPY public.alerts (seq, record) FROM stdin;
\.
COPY public.chunks (blob, number, at, bytes) FROM stdin;
\\x555e256a0f1b43ce9fb65d699e42b584	0	1798711821158	\\x4120736d616c6c2066696c652e
\.
COPY public.dependents (task, dependent) FROM stdin;
4771692	5933506
\.
COPY public.events (task, seq, at, kind, actor, status, step, note, token, cost) FROM stdin;
4771692	3	1798711820936	task.created	a-1cepp	PENDING	created	\N	local	1313
4771692	4	1798711820939	task.updated	a-2rwee	INPUT_REQUIRED	asked	\\x4d617920493f	local	300
4771692	6	1798711820942	task.updated	a-2rwee	INPUT_REQUIRED	prepared	\N	local	297
4771692	7	1798711820947	task.updated	operator:local	IN_PROGRESS	answered	\\x417070726f7665642e204f6e63652e	local	316
4771692	8	1798711820953	task.updated	a-2rwee	DONE	ended	\\x612000206e6f7465	local	4494
4771692	11	1798711820961	task.updated	operator:local	DONE	asked to land	\N	local	299
4771692	12	1798711820967	task.updated	a-1cepp	DONE	followed up	\N	local	290
5933506	13	1798711820967	task.created	a-1cepp	PENDING	created	\N	local	2337
5933506	14	1798711820973	task.updated	a-2rwee	INPUT_REQUIRED	asked	\\x5768696368207461626c653f	local	306
5933506	22	1798711820985	task.updated	hub	INPUT_REQUIRED	agent away	\N	\N	295
6630439	16	1798711820976	task.created	a-1cepp	PENDING	created	\N	local	1313
6630439	17	1798711820979	task.updated	a-1cepp	PENDING	run again	\N	local	291
6630439	23	1798711820985	task.updated	hub	PENDING	agent away	\N	\N	288
7935636	18	1798711820979	task.created	a-1cepp	PENDING	created	\N	local	1313
7935636	24	1798711820985	task.updated	hub	PENDING	agent away	\N	\N	288
\.
COPY public.facts (name, value) FROM stdin;
address	{"url":"http://127.0.0.1:20575","pin":null,"local_url":null}
\.
COPY public.feed (number, at, record) FROM stdin;
\.
COPY public.files (id, owner, sha256, name, blob, uploaded_at, record, token, cost) FROM stdin;
3964724	local	d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff	spec.txt	\\x555e256a0f1b43ce9fb65d699e42b584	1798711820913	{"file":{"id":"f-3rzsm","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff"},"owner":"local","blob":"555e256a-0f1b-43ce-9fb6-5d699e42b584","uploaded_at":"2026-12-31T10:10:20.913Z"}	local	562
\.
COPY public.head (id, record) FROM stdin;
1	{"commits":1,"counters":{"last_id":8466875,"last_seq":24,"stats":{"total_agents":2,"online_agents":0,"offline_agents":2,"busy_agents":0,"total_tasks":4,"pending_tasks":2,"in_progress_tasks":0,"input_required_tasks":1,"completed_tasks":1,"failed_tasks":0,"cancelled_tasks":0}},"replicas":[],"stored":{"local":14198}}
\.
COPY public.inbox (agent, subject, serial, news) FROM stdin;
1456854	4771692	8	ended
1456854	5933506	14	question
1456854	8466875	19	message
2912718	4771692	11	landing
2912718	6630439	16	assigned
2912718	7935636	18	assigned
\.
COPY public.ledger (day, project, model, sender, holder, sender_owner, holder_owner, tasks, input_tokens, output_tokens, micro_usd) FROM stdin;
20818	shop	m	local	local	hub-owner	hub-owner	1	1	0	0
\.
COPY public.log_lines (task, seq, token, cost, at, kind, text) FROM stdin;
4771692	1	local	170	1767225600000	output	\\xc3bc2000
\.
COPY public.messages (id, from_agent, to_agent, at, record, token, cost) FROM stdin;
8466875	2912718	1456854	1798711820982	{"id":"m-82cdv","from_agent":"a-2rwee","from_name":"shop/api","to_agent":"a-1cepp","to_name":"shop/web","text":"Hello","delivery":"notified","at":"2026-12-31T10:10:20.982Z"}	local	333
\.
COPY public.postings (id, bytes) FROM stdin;
\.
COPY public.receipts (key, actor, token, cost, at, record) FROM stdin;
\\x6b	a-1cepp	local	264	1798711820976	{"fingerprint":"7677140bbcd199336d7af6f94b8eecad","task":"t-6ab17","messages":[],"refusal":null,"at":"2026-12-31T10:10:20.976Z"}
\.
COPY public.segments (id, oldest, newest) FROM stdin;
\.
COPY public.sessions (connection, opened_at, record, token, cost) FROM stdin;
\.
COPY public.shared_results (task, result) FROM stdin;
4771692	\\xe5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890
\.
COPY public.sign_ins (hash, kind, token, expires_at) FROM stdin;
\.
COPY public.task_files (file, task) FROM stdin;
3964724	4771692
3964724	5933506
\.
COPY public.tasks (id, from_agent, to_agent, to_do_by, status, ended_at, parent, held_up, record, review, original, project, person, withheld) FROM stdin;
4771692	1456854	2912718	\N	DONE	1798711820961	\N	0	{"task":{"id":"t-4hkvc","title":"Größe \\u0000","description":"","status":"DONE","result":"完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成","from_agent":"a-1cepp","from_name":"shop/web","from_owner":"hub-owner","to_agent":"a-2rwee","to_name":"shop/api","to_owner":"hub-owner","to_project":null,"skill":null,"provider":"claude","model":"m","budget_usd":2.0,"delivery":"notified","attempt":1,"max_attempts":1,"stalled":false,"question":null,"answer":{"question_id":"q-4","decision":"approve","comment":"Once.","from":"operator:local","at":"2026-12-31T10:10:20.947Z"},"depends_on":[],"dependency_results":[],"parent_task":null,"follows":null,"followed_by":"t-5n2e2","base":"working","sent":{"commit":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","parent":"cccccccccccccccccccccccccccccccccccccccc","bundle":"f-3rzsm"},"start":{"kind":"working","commit":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","tasks":[]},"deadline":null,"files":[{"id":"f-3rzsm","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1cepp"},{"id":"f-3rzsm","name":"t-4hkvc.base.bundle","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1cepp"},{"id":"f-3rzsm","name":"t-4hkvc.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2rwee"},{"id":"f-3rzsm","name":"t-4hkvc.bundle","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2rwee"},{"id":"f-3rzsm","name":"t-4hkvc.whole.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2rwee"}],"change":{"base":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","head":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","branch":"agent-bridge/x","files_changed":1,"insertions":2,"deletions":3,"patch":"f-3rzsm","bundle":"f-3rzsm","whole_patch":"f-3rzsm","check":"passed","touches_tests":false,"touches_check":false,"repository":"example.com/shop","review":"waiting","url":null},"verification":{"check":{"by":"make","is_good":true,"text":"ok"},"review":null},"landing":{"action":"merge","branch":"main","state":"requested","message":null},"source":{"branch":"main","commit":null,"unpushed":false},"usage":{"input_tokens":1,"output_tokens":null,"cost_usd":null},"ran_with":{"provider":"claude","model":"m"},"created_at":"2026-12-31T10:10:20.936Z","updated_at":"2026-12-31T10:10:20.961Z","started_at":"2026-12-31T10:10:20.939Z","ended_at":"2026-12-31T10:10:20.953Z"},"given_to":["a-2rwee"],"from_owner":"local","is_from_member":false,"on_behalf_of":null,"scope":[],"project":"shop","accepted_for":"a-2rwee","attempts":[{"agent":"a-2rwee","connection":"87ef97bd-9f10-9cf6-2158-c70489166833"}],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-31T10:10:20.939Z","lease_from":"2026-12-31T10:10:20.953Z","is_restarted":false,"shared_results":[],"is_purged":false,"questions_asked":1}	waiting	\N	shop	\N	0
5933506	1456854	2912718	\N	INPUT_REQUIRED	\N	\N	1	{"task":{"id":"t-5n2e2","title":"Asks","description":"","status":"INPUT_REQUIRED","result":null,"from_agent":"a-1cepp","from_name":"shop/web","from_owner":"hub-owner","to_agent":"a-2rwee","to_name":"shop/api","to_owner":"hub-owner","to_project":null,"skill":"sql","delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"awaits_agent":true,"question":{"id":"q-14","kind":"question","text":"Which table?","needs_person":false},"depends_on":["t-4hkvc"],"dependency_results":[{"id":"t-4hkvc","title":"Größe \\u0000","result":null,"files":[]}],"parent_task":null,"follows":"t-4hkvc","built_on":[{"task":"t-4hkvc","title":"Größe \\u0000","change":{"base":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","head":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","branch":"agent-bridge/x","files_changed":1,"insertions":2,"deletions":3,"patch":"f-3rzsm","bundle":"f-3rzsm","whole_patch":"f-3rzsm","check":"passed","touches_tests":false,"touches_check":false,"repository":"example.com/shop","review":"waiting","url":null},"sent":{"commit":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","parent":"cccccccccccccccccccccccccccccccccccccccc","bundle":"f-3rzsm"},"files":[{"id":"f-3rzsm","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1cepp"},{"id":"f-3rzsm","name":"t-4hkvc.base.bundle","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1cepp"},{"id":"f-3rzsm","name":"t-4hkvc.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2rwee"},{"id":"f-3rzsm","name":"t-4hkvc.bundle","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2rwee"},{"id":"f-3rzsm","name":"t-4hkvc.whole.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2rwee"}]}],"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-31T10:10:20.967Z","updated_at":"2026-12-31T10:10:20.973Z","started_at":"2026-12-31T10:10:20.973Z"},"given_to":["a-2rwee"],"from_owner":"local","is_from_member":false,"on_behalf_of":null,"scope":[],"project":"shop","accepted_for":"a-2rwee","attempts":[{"agent":"a-2rwee","connection":"87ef97bd-9f10-9cf6-2158-c70489166833"}],"depth":1,"ancestors":[],"routed":true,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-31T10:10:20.973Z","lease_from":"2026-12-31T10:10:20.973Z","is_restarted":false,"shared_results":[["t-4hkvc",4200]],"is_purged":false,"questions_asked":1}	\N	\N	shop	\N	0
6630439	1456854	2912718	2912718	PENDING	\N	\N	1	{"task":{"id":"t-6ab17","title":"Waits","description":"","status":"PENDING","result":null,"from_agent":"a-1cepp","from_name":"shop/web","from_owner":"hub-owner","to_agent":"a-2rwee","to_name":"shop/api","to_owner":"hub-owner","to_project":null,"skill":null,"delivery":"notified","attempt":0,"max_attempts":1,"stalled":false,"awaits_agent":true,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"follows":null,"repeated_as":"t-7j5mm","deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-31T10:10:20.976Z","updated_at":"2026-12-31T10:10:20.976Z"},"given_to":["a-2rwee"],"from_owner":"local","is_from_member":false,"on_behalf_of":null,"scope":[],"project":"shop","accepted_for":null,"attempts":[],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-31T10:10:20.976Z","lease_from":"2026-12-31T10:10:20.976Z","is_restarted":false,"shared_results":[],"is_purged":false,"questions_asked":0}	\N	\N	shop	\N	0
7935636	1456854	2912718	2912718	PENDING	\N	\N	1	{"task":{"id":"t-7j5mm","title":"Again","description":"","status":"PENDING","result":null,"from_agent":"a-1cepp","from_name":"shop/web","from_owner":"hub-owner","to_agent":"a-2rwee","to_name":"shop/api","to_owner":"hub-owner","to_project":null,"skill":null,"delivery":"notified","attempt":0,"max_attempts":1,"stalled":false,"awaits_agent":true,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"follows":null,"original":"t-6ab17","deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-31T10:10:20.979Z","updated_at":"2026-12-31T10:10:20.979Z"},"given_to":["a-2rwee"],"from_owner":"local","is_from_member":false,"on_behalf_of":null,"scope":[],"project":"shop","accepted_for":null,"attempts":[],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-31T10:10:20.979Z","lease_from":"2026-12-31T10:10:20.979Z","is_restarted":false,"shared_results":[],"is_purged":false,"questions_asked":0}	\N	6630439	shop	\N	0
\.
COPY public.token_changes (id, at, action, name, role, owner, actor) FROM stdin;
\\x01a2cb94426b7050b2a86e754f9cc52d	1798711820907	created	Laptop	viewer	ann	local
\.
COPY public.tokens (folded_name, name, role, hash, created_at, owner, projects, expires_at) FROM stdin;
laptop	Laptop	viewer	3df1d7b3202239b3bcb89a3a774696b9c0eeeb29300b7c0af5ba488c6758b041	1798711820907	ann	["shop"]	4952311820907
\.
COPY public.unindexed (task, seq, weight) FROM stdin;
4771692	12	5226
5933506	14	2060
6630439	16	1024
7935636	18	1024
\.
COPY public.waits (id, opened_at, record, token, cost) FROM stdin;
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
ALTER TABLE ONLY public.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (day, project, model, sender, holder, sender_owner, holder_owner);
ALTER TABLE ONLY public.log_lines
    ADD CONSTRAINT log_lines_pkey PRIMARY KEY (task, seq);
ALTER TABLE ONLY public.messages
    ADD CONSTRAINT messages_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.receipts
    ADD CONSTRAINT new_receipts_pkey PRIMARY KEY (key, actor);
ALTER TABLE ONLY public.postings
    ADD CONSTRAINT postings_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.segments
    ADD CONSTRAINT segments_pkey PRIMARY KEY (id);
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
ALTER TABLE ONLY public.token_changes
    ADD CONSTRAINT token_changes_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_hash_key UNIQUE (hash);
ALTER TABLE ONLY public.tokens
    ADD CONSTRAINT tokens_pkey PRIMARY KEY (folded_name);
ALTER TABLE ONLY public.unindexed
    ADD CONSTRAINT unindexed_pkey PRIMARY KEY (task);
ALTER TABLE ONLY public.waits
    ADD CONSTRAINT waits_pkey PRIMARY KEY (id);
CREATE INDEX agents_by_owner ON public.agents USING btree (owner);
CREATE INDEX agents_by_person ON public.agents USING btree (owned_by);
CREATE INDEX messages_by_receiver ON public.messages USING btree (to_agent, id);
CREATE INDEX messages_by_sender ON public.messages USING btree (from_agent, id);
CREATE INDEX receipts_by_age ON public.receipts USING btree (at);
CREATE INDEX task_files_by_task ON public.task_files USING btree (task);
CREATE INDEX tasks_by_assignee ON public.tasks USING btree (to_agent, id, from_agent);
CREATE INDEX tasks_by_end ON public.tasks USING btree (ended_at, status) WHERE (ended_at IS NOT NULL);
CREATE INDEX tasks_by_original ON public.tasks USING btree (original, id) WHERE (original IS NOT NULL);
CREATE INDEX tasks_by_parent ON public.tasks USING btree (parent, id) WHERE (parent IS NOT NULL);
CREATE INDEX tasks_by_person ON public.tasks USING btree (person, id) WHERE (person IS NOT NULL);
CREATE INDEX tasks_by_project ON public.tasks USING btree (project, id) WHERE (project IS NOT NULL);
CREATE INDEX tasks_by_review ON public.tasks USING btree (review, id) WHERE (review IS NOT NULL);
CREATE INDEX tasks_by_sender ON public.tasks USING btree (from_agent, id);
CREATE INDEX tasks_by_status ON public.tasks USING btree (status, id, from_agent, to_agent, project, person);
CREATE INDEX tasks_held_up ON public.tasks USING btree (id) WHERE (held_up = 1);
CREATE INDEX tasks_to_do ON public.tasks USING btree (to_do_by) WHERE (to_do_by IS NOT NULL);
CREATE INDEX waits_by_age ON public.waits USING btree (opened_at);
