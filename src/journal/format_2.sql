-- Format version 2.

-- The client that ran the team. Format 1 knew only Claude Code.
ALTER TABLE runs ADD COLUMN client TEXT NOT NULL DEFAULT 'claude-code';

-- The member that completed a task, which says who passed a gate once the transcripts are gone.
ALTER TABLE tasks ADD COLUMN completed_by TEXT;

-- When a task was added, which decides the wave of one that was added late.
ALTER TABLE tasks ADD COLUMN added INTEGER;

-- The work in a run's transcripts that cannot be tied to a member, in the form of members.work.
CREATE TABLE unattributed_work (
    run  TEXT PRIMARY KEY,
    work TEXT NOT NULL
);

-- When the person last pressed a key with a team on screen, and how far they have read its messages.
CREATE TABLE visits (
    run           TEXT PRIMARY KEY,
    last_key      INTEGER NOT NULL,
    messages_read INTEGER NOT NULL
);

-- The commit that each of a run's checkouts was at when the run began. NULL when there was none.
CREATE TABLE bases (
    run       TEXT NOT NULL,
    root      BLOB NOT NULL,
    commit_id TEXT,
    PRIMARY KEY (run, root)
);

-- The files that a person marked as reviewed, each with its diff as it was then.
CREATE TABLE reviewed_files (
    run         TEXT NOT NULL,
    location    BLOB NOT NULL,
    version     INTEGER NOT NULL,
    old_version INTEGER,
    hunks       TEXT NOT NULL,
    PRIMARY KEY (run, location)
);

-- The person's comments on lines. `comment` is JSON, and is `null` once it has been sent or deleted.
CREATE TABLE comments (
    run     TEXT NOT NULL,
    id      TEXT NOT NULL,
    edited  INTEGER NOT NULL,
    comment TEXT NOT NULL,
    PRIMARY KEY (run, id)
);

-- A row for each subagent, so that one agent's tool call rewrites no other's work.
CREATE TABLE subagents (
    run       TEXT NOT NULL,
    id        TEXT NOT NULL,
    -- The name of the member, or the id of the subagent, that started it.
    parent    TEXT NOT NULL,
    -- JSON: its kind and its title.
    info      TEXT NOT NULL,
    role      TEXT,
    model     TEXT,
    joined    INTEGER,
    last_seen INTEGER,
    work      TEXT NOT NULL,
    PRIMARY KEY (run, id)
);

-- What people know a team by, since the client makes its name from an id.
ALTER TABLE runs ADD COLUMN title TEXT;
ALTER TABLE runs ADD COLUMN branch TEXT;
