-- What ADT messages have said of each scan's patient, until its reports have that. The scan may still be arriving, and
-- so not be in series.
CREATE TABLE updates (
    series_id  TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    id         TEXT NOT NULL,
    issuer     TEXT NOT NULL,
    birth_date TEXT NOT NULL,
    sex        TEXT NOT NULL,
    address    TEXT NOT NULL,   -- of the last message's sender
    asked      INTEGER NOT NULL -- 1 once it has been offered to an administrator
) STRICT;
