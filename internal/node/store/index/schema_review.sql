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
