-- Format 1. A later format adds a script of its own, and leaves this one as it is.
-- Times are Unix milliseconds.

CREATE TABLE uptime (milliseconds INTEGER NOT NULL) STRICT; -- how long the node has run: a clock that cannot jump
INSERT INTO uptime VALUES (0);

CREATE TABLE series (
    id           TEXT PRIMARY KEY, -- names the log in spool/
    study_uid    TEXT NOT NULL,
    series_uid   TEXT NOT NULL,
    settled_size INTEGER NOT NULL, -- how much of the log these tables reflect; 0 once it is removed
    settled_at   INTEGER NOT NULL,
    kept_since   INTEGER           -- on the uptime clock; set soon after settling
) STRICT;
CREATE INDEX series_by_study ON series (study_uid);

CREATE TABLE jobs (
    number         INTEGER PRIMARY KEY AUTOINCREMENT,
    id             TEXT NOT NULL UNIQUE, -- names the folder in results/
    series_id      TEXT NOT NULL REFERENCES series ON DELETE CASCADE,
    key            TEXT NOT NULL,
    log_size       INTEGER NOT NULL,     -- the job's input is the log up to here
    sender         TEXT NOT NULL,
    incomplete     INTEGER NOT NULL,     -- 1 if it possibly is
    direction      TEXT NOT NULL,        -- of the slices, from the settings; empty if they have positions
    reconstruction TEXT NOT NULL,        -- JSON, or empty for what is no whole stack
    state          TEXT NOT NULL,
    reason         TEXT NOT NULL,
    failures       INTEGER NOT NULL DEFAULT 0,
    revision       INTEGER NOT NULL DEFAULT 0, -- 0 without result objects
    successor      TEXT NOT NULL DEFAULT '',   -- the job whose results replaced these
    created_at     INTEGER NOT NULL,
    finished_at    INTEGER,
    kept_since     INTEGER,                    -- on the uptime clock; set soon after finishing
    removed        INTEGER NOT NULL DEFAULT 0  -- 1 once its folder is
) STRICT;
CREATE INDEX jobs_by_series ON jobs (series_id);
CREATE INDEX jobs_queued ON jobs (number) WHERE state = 'queued';

CREATE TABLE objects (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    series_id  TEXT NOT NULL REFERENCES series ON DELETE CASCADE, -- of the scan, also for a result
    job_id     TEXT REFERENCES jobs (id) ON DELETE CASCADE,       -- null for a source instance
    kind       TEXT NOT NULL,
    sender     TEXT NOT NULL,
    uid        TEXT NOT NULL,
    class_uid  TEXT NOT NULL,
    series_uid TEXT NOT NULL,
    attributes BLOB, -- a result's keys for queries, as a data set in explicit VR little endian; null once it is removed
    file       TEXT NOT NULL,
    start      INTEGER NOT NULL,
    size       INTEGER NOT NULL,
    crc        INTEGER NOT NULL,
    UNIQUE (series_id, file, start)
) STRICT;
CREATE INDEX objects_by_uid ON objects (uid);
CREATE INDEX objects_by_job ON objects (job_id) WHERE job_id IS NOT NULL;

CREATE TABLE deliveries (
    object       INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    destination  TEXT NOT NULL,
    state        TEXT NOT NULL DEFAULT 'owed', -- or delivered
    failures     INTEGER NOT NULL DEFAULT 0,
    reason       TEXT NOT NULL DEFAULT '',
    due_at       INTEGER NOT NULL,
    delivered_at INTEGER,
    PRIMARY KEY (object, destination)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_owed ON deliveries (destination, due_at, object) WHERE state = 'owed';

CREATE TABLE commitments ( -- requests that are still to be answered
    modality        TEXT NOT NULL,
    transaction_uid TEXT NOT NULL,
    instances       TEXT NOT NULL, -- JSON
    created_at      INTEGER NOT NULL,
    PRIMARY KEY (modality, transaction_uid)
) STRICT;

CREATE TABLE imports ( -- files in watched folders that are dealt with
    folder      TEXT NOT NULL,
    fingerprint TEXT NOT NULL, -- a hash of path, size and time, as a path may name a patient
    PRIMARY KEY (folder, fingerprint)
) STRICT, WITHOUT ROWID;
