BEGIN TRANSACTION;
CREATE TABLE action_names (
    session_id TEXT NOT NULL,
    name       TEXT NOT NULL,
    action_id  TEXT NOT NULL,
    PRIMARY KEY (session_id, name),
    FOREIGN KEY (session_id, action_id) REFERENCES actions ON DELETE CASCADE
) WITHOUT ROWID;
INSERT INTO "action_names" VALUES('sfixture','act','act');
INSERT INTO "action_names" VALUES('sfixture','step','act');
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
INSERT INTO "actions" VALUES('sfixture','act','06b60da6b7ba466032c277706f2893d84cb662248fa698458ae586dd191850a4','[{"op":"type","via":"keys","action_id":"step"}]','sfixture-before','sfixture-after','{"action_id":"act","status":"unknown","input":"release_unknown","steps":[{"op":"type","action_id":"step","status":"unknown"}],"error":{"code":"desktop_lost","message":"the worker died","remedy":"Start a new session and look before you repeat anything. Never send this input by another route, such as a shell.","next":"observe"}}',1798220257960,1798220257960);
CREATE TABLE audit (
    seq        INTEGER PRIMARY KEY,
    at         INTEGER NOT NULL,
    actor      TEXT NOT NULL,
    event      TEXT NOT NULL,
    session_id TEXT NOT NULL,
    detail     TEXT NOT NULL,
    hash       TEXT NOT NULL -- HMAC-SHA-256 over the previous hash and this row
);
INSERT INTO "audit" VALUES(1,1798220257959,'agent','session.requested','sfixture','','db4eec1e02a97bf0fb6b8e4c4b0114ff9c785f6b1e705d0be05ea258e725d855');
INSERT INTO "audit" VALUES(2,1798220257960,'agent','action','sfixture','"act" unknown','0ae880f90c0ccd487699fbaf17563d1c39a2ed086e2ff15b9acb89bb20f9f96f');
INSERT INTO "audit" VALUES(3,1798220257960,'operator','session.ended','sfixture','','92c7d358825b022150bc16c361555374bc4ce194dce92696ff3e84c40536043a');
CREATE TABLE exports (
    id         TEXT PRIMARY KEY, -- names the file in exports/
    session_id TEXT NOT NULL REFERENCES sessions,
    name       TEXT NOT NULL,
    size       INTEGER NOT NULL,
    sha256     TEXT NOT NULL,
    expires_at INTEGER NOT NULL,
    UNIQUE (session_id, name, sha256)
);
INSERT INTO "exports" VALUES('EXPORT','sfixture','note.txt',5,'78051faade059d70866df6a3fb83ef348721fd74a87e93ef95c493f87d0d236b',32503680000000);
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
INSERT INTO "sessions" VALUES('sfixture','agent','chat 1','existing_session','a note','quarantined',2,'operator_stopped','operator_stopped',1798200000000,1798201200000,'{"platform":"x11","display":":0","sudo_user":"desk","server":"boot 1 2"}','{"complete":false,"checks":[{"name":"input_released","result":false,"reason":"no answer"}]}');
CREATE INDEX sessions_by_chat ON sessions (owner, chat);
COMMIT;
PRAGMA user_version = 1;
