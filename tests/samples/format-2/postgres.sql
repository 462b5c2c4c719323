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
1469085	local	shop		OFFLINE	0	\\x0431ea54b625b1a8f410e54b018fde75	1798561893003	{"agent":{"id":"a-1ctmx","name":"web","project":"shop","repository":null,"is_worker":false,"ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":[],"description":""},"current_task":null,"last_heartbeat":"2026-12-29T16:31:33.003Z","connected_at":"2026-12-29T16:31:32.877Z","owner":"local","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"web","instance":"w","dial":null,"connection":"0431ea54-b625-b1a8-f410-e54b018fde75","channel":"Stream","replica":"dba95397-25d1-4423-bc01-ddf5d0754f8b","presence":"Left","reported":"ONLINE","absent_since":"2026-12-29T16:31:33.003Z","allow_from":[],"repository":null,"imposed_pause":null}
2713001	local	shop	\nsql\n	OFFLINE	0	\\x8f8ee4dccbeb69a77086966d318c66fb	1798561893003	{"agent":{"id":"a-2jsd9","name":"api","project":"shop","repository":"example.com/shop","is_worker":false,"ip":"127.0.0.1","machine":null,"client":null,"status":"OFFLINE","capabilities":{"mcp_servers":[],"skills":["sql"],"description":""},"current_task":"t-54555","last_heartbeat":"2026-12-29T16:31:33.003Z","connected_at":"2026-12-29T16:31:32.890Z","owner":"local","wake":null,"accepts":"all","paused_until":null,"attention":null},"asked_name":"api","instance":null,"dial":null,"connection":"8f8ee4dc-cbeb-69a7-7086-966d318c66fb","channel":"Stream","replica":"dba95397-25d1-4423-bc01-ddf5d0754f8b","presence":"Left","reported":"ONLINE","absent_since":"2026-12-29T16:31:33.003Z","allow_from":[],"repository":{"remote":"example.com/shop","root":null,"folder":null},"imposed_pause":null}
\.
COPY public.alerts (seq, record) FROM stdin;
\.
COPY public.chunks (blob, number, at, bytes) FROM stdin;
\\xcc8e626e59394cf08a84f2bf809e33b7	0	1798561893592	\\x4120736d616c6c2066696c652e
\.
COPY public.dependents (task, dependent) FROM stdin;
5086965	5379237
\.
COPY public.events (task, seq, at, kind, actor, status, step, note) FROM stdin;
5086965	3	1798561892967	task.created	a-1ctmx	PENDING	created	\N
5086965	4	1798561892973	task.updated	a-2jsd9	DONE	ended	\\x612000206e6f7465
5379237	5	1798561892978	task.created	a-1ctmx	PENDING	created	\N
5379237	6	1798561892985	task.updated	a-2jsd9	INPUT_REQUIRED	asked	\\x5768696368207461626c653f
6666111	8	1798561892989	task.created	a-1ctmx	PENDING	created	\N
\.
COPY public.facts (name, value) FROM stdin;
address	{"url":"http://127.0.0.1:24671","pin":null,"local_url":null}
\.
COPY public.feed (number, at, record) FROM stdin;
\.
COPY public.files (id, owner, sha256, name, blob, uploaded_at, record) FROM stdin;
3834365	local	d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff	spec.txt	\\xcc8e626e59394cf08a84f2bf809e33b7	1798561892959	{"file":{"id":"f-3n0fx","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff"},"owner":"local","blob":"cc8e626e-5939-4cf0-8a84-f2bf809e33b7","uploaded_at":"2026-12-29T16:31:32.959Z"}
\.
COPY public.head (id, record) FROM stdin;
1	{"commits":1,"counters":{"last_id":8012835,"last_seq":11,"stats":{"total_agents":2,"online_agents":0,"offline_agents":2,"busy_agents":0,"total_tasks":3,"pending_tasks":1,"in_progress_tasks":0,"input_required_tasks":1,"completed_tasks":1,"failed_tasks":0,"cancelled_tasks":0}},"replicas":[]}
\.
COPY public.inbox (agent, subject, serial, news) FROM stdin;
1469085	5086965	4	ended
1469085	5379237	6	question
1469085	8012835	9	message
2713001	6666111	8	assigned
\.
COPY public.messages (id, from_agent, to_agent, at, record) FROM stdin;
8012835	2713001	1469085	1798561892996	{"id":"m-7mh13","from_agent":"a-2jsd9","from_name":"shop/api","to_agent":"a-1ctmx","to_name":"shop/web","text":"Hello","delivery":"notified","at":"2026-12-29T16:31:32.996Z"}
\.
COPY public.receipts (actor, key, at, record) FROM stdin;
a-1ctmx	\\x6b	1798561892989	{"fingerprint":"7677140bbcd199336d7af6f94b8eecad","task":"t-6bdvz","messages":[],"refusal":null,"at":"2026-12-29T16:31:32.989Z"}
\.
COPY public.sessions (connection, opened_at, record) FROM stdin;
\.
COPY public.shared_results (task, result) FROM stdin;
5086965	\\xe5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890e5ae8ce68890
\.
COPY public.sign_ins (hash, kind, token, expires_at) FROM stdin;
\.
COPY public.task_files (file, task) FROM stdin;
3834365	5086965
3834365	5379237
\.
COPY public.tasks (id, from_agent, to_agent, to_do_by, status, ended_at, parent, held_up, record) FROM stdin;
5086965	1469085	2713001	\N	DONE	1798561892973	\N	0	{"task":{"id":"t-4v7qn","title":"Größe \\u0000","description":"","status":"DONE","result":"完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成完成","from_agent":"a-1ctmx","from_name":"shop/web","to_agent":"a-2jsd9","to_name":"shop/api","to_project":null,"skill":null,"delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"deadline":null,"files":[{"id":"f-3n0fx","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1ctmx"},{"id":"f-3n0fx","name":"t-4v7qn.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2jsd9"}],"change":{"base":"aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","head":"bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb","branch":"agent-bridge/x","files_changed":1,"insertions":2,"deletions":3,"patch":"f-3n0fx","review":"waiting","url":null},"source":{"branch":"main","commit":null,"unpushed":false},"usage":{"input_tokens":1,"output_tokens":null,"cost_usd":null},"created_at":"2026-12-29T16:31:32.967Z","updated_at":"2026-12-29T16:31:32.973Z"},"given_to":["a-2jsd9"],"from_owner":"local","attempts":[{"agent":"a-2jsd9","connection":"8f8ee4dc-cbeb-69a7-7086-966d318c66fb"}],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T16:31:32.973Z","lease_from":"2026-12-29T16:31:32.973Z","is_restarted":false,"shared_results":[],"is_purged":false}
5379237	1469085	2713001	\N	INPUT_REQUIRED	\N	\N	1	{"task":{"id":"t-54555","title":"Asks","description":"","status":"INPUT_REQUIRED","result":null,"from_agent":"a-1ctmx","from_name":"shop/web","to_agent":"a-2jsd9","to_name":"shop/api","to_project":null,"skill":"sql","delivery":"read","attempt":1,"max_attempts":1,"stalled":false,"question":{"id":"q-6","kind":"question","text":"Which table?","needs_person":false},"depends_on":["t-4v7qn"],"dependency_results":[{"id":"t-4v7qn","title":"Größe \\u0000","result":null,"files":[{"id":"f-3n0fx","name":"spec.txt","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-1ctmx"},{"id":"f-3n0fx","name":"t-4v7qn.patch","size":13,"sha256":"d7915247e409263a1dae9948d21830196bb34eb495a844fac7b3a51be845f6ff","from":"a-2jsd9"}]}],"parent_task":null,"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-29T16:31:32.978Z","updated_at":"2026-12-29T16:31:32.985Z"},"given_to":["a-2jsd9"],"from_owner":"local","attempts":[{"agent":"a-2jsd9","connection":"8f8ee4dc-cbeb-69a7-7086-966d318c66fb"}],"depth":1,"ancestors":[],"routed":true,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T16:31:32.985Z","lease_from":"2026-12-29T16:31:32.985Z","is_restarted":false,"shared_results":[["t-4v7qn",4200]],"is_purged":false}
6666111	1469085	2713001	2713001	PENDING	\N	\N	0	{"task":{"id":"t-6bdvz","title":"Waits","description":"","status":"PENDING","result":null,"from_agent":"a-1ctmx","from_name":"shop/web","to_agent":"a-2jsd9","to_name":"shop/api","to_project":null,"skill":null,"delivery":"notified","attempt":0,"max_attempts":1,"stalled":false,"question":null,"depends_on":[],"dependency_results":[],"parent_task":null,"deadline":null,"files":[],"change":null,"source":null,"usage":null,"created_at":"2026-12-29T16:31:32.989Z","updated_at":"2026-12-29T16:31:32.989Z"},"given_to":["a-2jsd9"],"from_owner":"local","attempts":[],"depth":1,"ancestors":[],"routed":false,"repositories":[],"preferred":null,"seeking":false,"moves":0,"offered_at":"2026-12-29T16:31:32.989Z","lease_from":"2026-12-29T16:31:32.989Z","is_restarted":false,"shared_results":[],"is_purged":false}
\.
COPY public.tokens (folded_name, name, role, hash, created_at) FROM stdin;
laptop	Laptop	viewer	125414819330d75073b0bceeaad36855faf5862643f346157f9aa978904f9d7f	1798561892928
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
