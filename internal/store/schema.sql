-- Format 1. Times are Unix milliseconds. No column holds typed text, a window's title or a token.

CREATE TABLE sessions (
    id          TEXT PRIMARY KEY,
    owner       TEXT NOT NULL,
    chat        TEXT NOT NULL,
    environment TEXT NOT NULL,
    task        TEXT NOT NULL,
    state       TEXT NOT NULL,
    generation  INTEGER NOT NULL,
    hold        TEXT NOT NULL, -- '', operator_paused or operator_stopped
    end_reason  TEXT NOT NULL,
    started_at  INTEGER NOT NULL,
    expires_at  INTEGER NOT NULL,
    target      TEXT NOT NULL, -- JSON: the existing desktop, for recovery
    cleanup     TEXT NOT NULL  -- JSON, or null while the session lives
);
CREATE INDEX sessions_by_chat ON sessions (owner, chat);

CREATE TABLE actions (
    session_id     TEXT NOT NULL REFERENCES sessions,
    id             TEXT NOT NULL,
    steps_hash     TEXT NOT NULL, -- HMAC-SHA-256 under receipt.key
    outline        TEXT NOT NULL, -- JSON: the steps without text and keys
    picture_before TEXT NOT NULL, -- observation IDs, which name files in evidence/
    picture_after  TEXT NOT NULL DEFAULT '',
    receipt        TEXT NOT NULL, -- JSON; says unknown until finished_at is set
    started_at     INTEGER NOT NULL,
    finished_at    INTEGER,
    PRIMARY KEY (session_id, id)
);

-- An action's own ID and those of its steps.
CREATE TABLE action_names (
    session_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    action_id  TEXT NOT NULL,
    PRIMARY KEY (session_id, name),
    FOREIGN KEY (session_id, action_id) REFERENCES actions ON DELETE CASCADE
) WITHOUT ROWID;

CREATE TABLE exports (
    id         TEXT PRIMARY KEY, -- names the file in exports/
    session_id TEXT NOT NULL REFERENCES sessions,
    name       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    sha256     TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    UNIQUE (session_id, name, sha256)
);

CREATE TABLE audit (
    seq        INTEGER PRIMARY KEY,
    at         INTEGER NOT NULL,
    actor      TEXT NOT NULL,
    event      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    detail     TEXT NOT NULL,
    hash       TEXT NOT NULL -- HMAC-SHA-256 over the previous hash and this row
);
