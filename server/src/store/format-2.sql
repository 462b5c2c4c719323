-- Format 2. A task's record may hold `change`. The number keeps an older
-- hub, which would drop that field, from writing.

-- Sign-in links and browsers' sessions. Each counts only while a token has the hash in `token`.
CREATE TABLE sign_ins (
    hash       TEXT PRIMARY KEY,
    kind       TEXT NOT NULL,
    token      TEXT NOT NULL,
    expires_at INTEGER NOT NULL
) STRICT;
