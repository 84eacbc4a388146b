ALTER TABLE audit ADD COLUMN uptime INTEGER NOT NULL DEFAULT 0; -- the uptime clock when the line was written
CREATE INDEX audit_by_time ON audit (at);

CREATE TABLE unsent ( -- lines of the audit log that the audit repository is owed, with what they are about
    number     INTEGER PRIMARY KEY REFERENCES audit,
    study_uid  TEXT NOT NULL,
    patient_id TEXT NOT NULL, -- emptied by an erasure, as is the issuer
    issuer     TEXT NOT NULL
) STRICT;

-- Whose a scan was, once its details are removed, so that its lines in the audit log can still be found. Each value is
-- a keyed hash, or empty.
CREATE TABLE former_patients (
    series_id  TEXT NOT NULL,
    name       TEXT NOT NULL, -- a hash for each script, with = between them
    id         TEXT NOT NULL,
    issuer     TEXT NOT NULL,
    birth_date TEXT NOT NULL,
    search     TEXT NOT NULL, -- a hash for each word of jobs.search, and one for the study's UID
    PRIMARY KEY (series_id, name, id, issuer, birth_date, search)
) STRICT, WITHOUT ROWID;

CREATE TABLE hash_key (key BLOB NOT NULL) STRICT; -- so that the hashes of two nodes cannot be compared
INSERT INTO hash_key VALUES (randomblob(32));
