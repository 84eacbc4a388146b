CREATE TABLE fetches ( -- requests to retrieve studies from a PACS; their search keys are not kept
    number      INTEGER PRIMARY KEY AUTOINCREMENT,
    destination TEXT NOT NULL,
    deliver     INTEGER NOT NULL, -- 1 if the results may leave the node
    actor       TEXT NOT NULL,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE TABLE fetch_studies (
    number    INTEGER PRIMARY KEY,
    fetch     INTEGER NOT NULL REFERENCES fetches ON DELETE CASCADE,
    study_uid TEXT NOT NULL,
    state     TEXT NOT NULL,            -- waiting, fetched, skipped, failed or cancelled
    failures  INTEGER NOT NULL DEFAULT 0,
    reason    TEXT NOT NULL DEFAULT '', -- of the last failure, without the PACS's own words
    asked_at  INTEGER                   -- when the PACS was last asked to send it, unless all of it has come
) STRICT;
CREATE INDEX fetch_studies_by_fetch ON fetch_studies (fetch, state);
CREATE INDEX fetch_studies_waiting ON fetch_studies (number) WHERE state = 'waiting';
