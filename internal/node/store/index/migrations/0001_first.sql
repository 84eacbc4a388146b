-- The tables of the first release. A change is a script with the next number, since nodes have run this one.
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

CREATE TABLE spent ( -- all that stays of a deleted series, so that a resend uses no result's UID again
    series_id TEXT PRIMARY KEY,
    revision  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

CREATE TABLE rejected ( -- series that an incoming rejection note has named
    series_id TEXT PRIMARY KEY
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    number         INTEGER PRIMARY KEY AUTOINCREMENT,
    id             TEXT NOT NULL UNIQUE, -- names the folder in results/
    series_id      TEXT NOT NULL REFERENCES series ON DELETE CASCADE,
    key            TEXT NOT NULL,
    log_size       INTEGER NOT NULL,     -- the job's input is the log up to here
    instances      INTEGER NOT NULL,
    pixels         TEXT NOT NULL,        -- a hash of the middle slice, or empty
    sender         TEXT NOT NULL,
    shadow         INTEGER NOT NULL,     -- 1 if the sender was in shadow mode
    incomplete     INTEGER NOT NULL,     -- 1 if it possibly is
    direction      TEXT NOT NULL,        -- of the slices, from the settings; empty if they have positions
    reconstruction TEXT NOT NULL,        -- JSON, or empty for what is no whole stack
    state          TEXT NOT NULL,
    reason         TEXT NOT NULL,
    conflict       TEXT NOT NULL,        -- the job of another patient for which this one is or was held
    signed_by      TEXT NOT NULL,
    original       TEXT NOT NULL,        -- of a signed revision: the job with the machine's results
    withheld       INTEGER NOT NULL DEFAULT 0, -- 1 for a draft that was made after a report was signed
    failures       INTEGER NOT NULL DEFAULT 0,
    revision       INTEGER NOT NULL DEFAULT 0, -- 0 without result objects
    successor      TEXT NOT NULL DEFAULT '',   -- the job whose results replaced these
    created_at     INTEGER NOT NULL,
    finished_at    INTEGER,
    kept_since     INTEGER,                    -- on the uptime clock; set soon after finishing
    removed        INTEGER NOT NULL DEFAULT 0, -- 1 once its folder is
    -- Patient details, emptied once both the scan and the results are removed.
    search         TEXT NOT NULL,              -- the words that find it, folded
    header         BLOB                        -- the scan's query keys, as in objects.attributes
) STRICT;
CREATE INDEX jobs_by_series ON jobs (series_id);
CREATE INDEX jobs_by_pixels ON jobs (pixels);
CREATE INDEX jobs_by_conflict ON jobs (conflict);
CREATE INDEX jobs_queued ON jobs (number) WHERE state = 'queued';

CREATE TABLE events ( -- each state that a job has been in
    job_id TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    at     INTEGER NOT NULL,
    state  TEXT NOT NULL,
    reason TEXT NOT NULL
) STRICT;
CREATE INDEX events_by_job ON events (job_id);
CREATE TRIGGER job_added AFTER INSERT ON jobs WHEN new.signed_by = '' BEGIN
    INSERT INTO events VALUES (new.id, CAST(unixepoch('subsec') * 1000 AS INTEGER), new.state, new.reason);
END;
CREATE TRIGGER job_changed AFTER UPDATE OF state, failures ON jobs BEGIN
    INSERT INTO events VALUES (new.id, CAST(unixepoch('subsec') * 1000 AS INTEGER), new.state, new.reason);
END;

CREATE TABLE objects (
    number     INTEGER PRIMARY KEY AUTOINCREMENT,
    series_id  TEXT NOT NULL REFERENCES series ON DELETE CASCADE,    -- of the scan, also for a result
    job_id     TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, -- that made it, or with which it arrived
    kind       TEXT NOT NULL,                                        -- source for what was received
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
CREATE INDEX objects_by_job ON objects (job_id);
CREATE INDEX objects_made ON objects (job_id) WHERE kind != 'source';

CREATE TABLE deliveries (
    object      INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    destination TEXT NOT NULL,
    state       TEXT NOT NULL,              -- waiting, owed, delivered, retrieved or cancelled
    offered     INTEGER NOT NULL DEFAULT 0, -- 1 once the destination may have it
    failures    INTEGER NOT NULL DEFAULT 0,
    reason      TEXT NOT NULL DEFAULT '',
    since       INTEGER NOT NULL,           -- when it came into its state
    due_at      INTEGER NOT NULL,
    PRIMARY KEY (object, destination)
) STRICT, WITHOUT ROWID;
CREATE INDEX deliveries_owed ON deliveries (destination, due_at, object) WHERE state = 'owed';
CREATE INDEX deliveries_waiting ON deliveries (object) WHERE state = 'waiting';

CREATE TABLE delivery (paused INTEGER NOT NULL) STRICT;
INSERT INTO delivery VALUES (0);

CREATE TABLE audit ( -- holds no patient detail, and outlives what it names
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    at        INTEGER NOT NULL,
    actor     TEXT NOT NULL,
    address   TEXT NOT NULL,
    action    TEXT NOT NULL,
    series_id TEXT NOT NULL,
    job_id    TEXT NOT NULL,
    detail    TEXT NOT NULL
) STRICT;
CREATE INDEX audit_by_series ON audit (series_id);
CREATE INDEX audit_by_actor ON audit (actor, action);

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

CREATE TABLE reviews ( -- corrections that are not yet signed
    job_id  TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    version INTEGER NOT NULL,
    draft   TEXT NOT NULL -- JSON; an impression may name the patient
) STRICT;
CREATE TRIGGER review_expired AFTER UPDATE OF removed ON jobs WHEN new.removed BEGIN
    DELETE FROM reviews WHERE job_id = new.id;
END;

CREATE TABLE tallies ( -- what became of the model's findings in a signed report; outlives its folder
    job_id TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    tally  TEXT NOT NULL -- JSON
) STRICT;
