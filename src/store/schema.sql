-- Version 1. Times are microseconds since 1970, and JSON columns hold the structs of v1.rs.
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    started_at INTEGER NOT NULL,
    finished_at INTEGER,
    repository TEXT NOT NULL,
    command TEXT NOT NULL,
    key TEXT NOT NULL,
    target TEXT NOT NULL,
    base TEXT,
    head TEXT NOT NULL,
    model TEXT,
    label TEXT,
    outcome TEXT NOT NULL,
    usage TEXT NOT NULL,
    report TEXT
) STRICT;

CREATE TABLE events (
    position INTEGER PRIMARY KEY,
    session TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    conversation TEXT NOT NULL,
    event TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_conversation ON events (session, conversation);

CREATE TABLE facts (
    id TEXT PRIMARY KEY,
    -- Null for a global fact.
    repository TEXT,
    text TEXT NOT NULL,
    confirmed_at INTEGER NOT NULL,
    superseded_by TEXT
) STRICT;

CREATE TABLE dismissals (
    repository TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    author TEXT NOT NULL,
    reason TEXT NOT NULL,
    path TEXT NOT NULL,
    title TEXT NOT NULL,
    PRIMARY KEY (repository, fingerprint)
) STRICT;

PRAGMA user_version = 1;
