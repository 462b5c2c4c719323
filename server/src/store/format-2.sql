-- Format 2. Records gain fields, such as a task's `change`, which an older hub would drop.

UPDATE agents SET record = replace(record, '"wake":"worker"', '"wake":"worker","is_worker":true');

-- One copy of each long result that other tasks depend on, and those tasks.
CREATE TABLE shared_results (task INTEGER PRIMARY KEY, result BLOB NOT NULL) STRICT;
CREATE TABLE dependents (
    task      INTEGER NOT NULL,
    dependent INTEGER NOT NULL,
    PRIMARY KEY (task, dependent)
) STRICT, WITHOUT ROWID;

-- Sign-in links and browsers' sessions. Each counts only while a token has the hash in `token`.
CREATE TABLE sign_ins (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    token      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
