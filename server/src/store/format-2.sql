-- Format 2. Records gain fields, such as a task's `change`, which an older hub would drop.

UPDATE agents SET record = replace(record, '"wake":"worker"', '"wake":"worker","is_worker":true');

-- One copy of each long result that other tasks depend on.
CREATE TABLE shared_results (task INTEGER PRIMARY KEY, result BLOB NOT NULL) STRICT;

-- Which task depends on which. The migration fills it from the tasks that are there.
CREATE TABLE dependents (
    task      INTEGER NOT NULL,
    dependent INTEGER NOT NULL,
    PRIMARY KEY (task, dependent)
) STRICT, WITHOUT ROWID;

-- What each task's runs said and did. Only the first and the last lines of a long log are kept.
CREATE TABLE log_lines (
    task  INTEGER NOT NULL,
    seq   INTEGER NOT NULL,
    token TEXT,
    cost  INTEGER,
    at    INTEGER NOT NULL,
    kind  TEXT NOT NULL,
    text  BLOB NOT NULL,
    PRIMARY KEY (task, seq)
) STRICT, WITHOUT ROWID;

-- Sign-in links and browsers' sessions. Each counts only while a token has the hash in `token`.
CREATE TABLE sign_ins (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    token      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;

ALTER TABLE tasks ADD COLUMN review TEXT;
CREATE INDEX tasks_by_review ON tasks (review, id) WHERE review IS NOT NULL;
ALTER TABLE tasks ADD COLUMN original INTEGER;
CREATE INDEX tasks_by_original ON tasks (original, id) WHERE original IS NOT NULL;

-- What ended tasks have used, added up. The migration fills it from the tasks that are there.
CREATE TABLE ledger (
    day           INTEGER NOT NULL,
    project       TEXT NOT NULL,
    model         TEXT NOT NULL,
    sender        TEXT NOT NULL,
    holder        TEXT NOT NULL,
    sender_owner  TEXT NOT NULL,
    holder_owner  TEXT NOT NULL,
    tasks         INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    micro_usd     INTEGER NOT NULL,
    PRIMARY KEY (day, project, model, sender, holder, sender_owner, holder_owner)
) STRICT, WITHOUT ROWID;

-- Owners and scopes. Whatever is there becomes the hub owner's, and the migration puts each task in its project.
ALTER TABLE tokens ADD COLUMN owner TEXT NOT NULL DEFAULT 'hub-owner';
ALTER TABLE tokens ADD COLUMN projects TEXT NOT NULL DEFAULT '[]';
ALTER TABLE tokens ADD COLUMN expires_at INTEGER;
ALTER TABLE agents ADD COLUMN owned_by TEXT NOT NULL DEFAULT 'hub-owner';
CREATE INDEX agents_by_person ON agents (owned_by);
ALTER TABLE tasks ADD COLUMN project TEXT;
-- The owner who sent it, if no agent did.
ALTER TABLE tasks ADD COLUMN person TEXT;
-- Its agent has not been given it, because that agent's owner has not accepted it.
ALTER TABLE tasks ADD COLUMN withheld INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tasks_by_project ON tasks (project, id) WHERE project IS NOT NULL;
CREATE INDEX tasks_by_person ON tasks (person, id) WHERE person IS NOT NULL;
DROP INDEX tasks_by_status;
CREATE INDEX tasks_by_status ON tasks (status, id, from_agent, to_agent, project, person);

CREATE TABLE token_changes (
    id     BLOB PRIMARY KEY,   -- in order of time
    at     INTEGER NOT NULL,
    action TEXT NOT NULL,
    name   TEXT NOT NULL,
    role   TEXT NOT NULL,
    owner  TEXT NOT NULL,
    actor  TEXT NOT NULL
) STRICT, WITHOUT ROWID;

-- Which token wrote a row, and what the row counts for in that token's quota.
ALTER TABLE events ADD COLUMN token TEXT;
ALTER TABLE events ADD COLUMN cost INTEGER;
ALTER TABLE files ADD COLUMN token TEXT;
ALTER TABLE files ADD COLUMN cost INTEGER;
ALTER TABLE messages ADD COLUMN token TEXT;
ALTER TABLE messages ADD COLUMN cost INTEGER;
ALTER TABLE sessions ADD COLUMN token TEXT;
ALTER TABLE sessions ADD COLUMN cost INTEGER;
ALTER TABLE waits ADD COLUMN token TEXT;
ALTER TABLE waits ADD COLUMN cost INTEGER;

-- Our own clients' keys begin with the time, so in this order all new receipts go on one page.
CREATE TABLE new_receipts (
    key    BLOB NOT NULL,
    actor  TEXT NOT NULL,
    token  TEXT,
    cost   INTEGER,
    at     INTEGER NOT NULL,
    record TEXT NOT NULL,
    PRIMARY KEY (key, actor)
) STRICT, WITHOUT ROWID;
INSERT INTO new_receipts (key, actor, at, record) SELECT key, actor, at, record FROM receipts;
DROP TABLE receipts;
ALTER TABLE new_receipts RENAME TO receipts;
CREATE INDEX receipts_by_age ON receipts (at);

-- The search index. A task waits in `unindexed` from a change of its texts until a segment has them.
CREATE TABLE unindexed (task INTEGER PRIMARY KEY, seq INTEGER NOT NULL, weight INTEGER NOT NULL) STRICT;
INSERT INTO unindexed (task, seq, weight) SELECT id, 0, 1024 + octet_length(record) FROM tasks;
CREATE TABLE segments (id INTEGER PRIMARY KEY, oldest INTEGER NOT NULL, newest INTEGER NOT NULL) STRICT;
CREATE TABLE postings (
    id    INTEGER PRIMARY KEY,   -- the segment's id, and in the low bits the number of one of its parts
    bytes BLOB NOT NULL
) STRICT;
