-- A row of series is now a scan: one series of one patient. Package upgrade divides those that had several.
ALTER TABLE series ADD COLUMN offer BLOB; -- the query keys of a copy that came with other patient details

ALTER TABLE jobs ADD COLUMN rejection TEXT NOT NULL DEFAULT '';    -- the DCM code for which it is retracted
ALTER TABLE jobs ADD COLUMN corrected INTEGER NOT NULL DEFAULT 0;  -- 1 if its header has a person's correction
ALTER TABLE jobs ADD COLUMN reissues TEXT NOT NULL DEFAULT '';     -- the job that it repeats under that correction
WITH causes AS (
    SELECT j.id, j.reason || coalesce((SELECT a.detail FROM audit a JOIN jobs k ON k.id = a.job_id
        WHERE a.series_id = j.series_id AND a.action = 'retract' AND k.reason = j.reason
        ORDER BY a.job_id = j.id DESC, a.number DESC), '') AS text
    FROM jobs j WHERE j.state = 'retracted')
UPDATE jobs SET rejection = CASE
    WHEN text LIKE '%Rejected for Patient Safety Reasons%' THEN '113037'
    WHEN text LIKE '%Incorrect Modality Worklist Entry%' THEN '113038'
    ELSE '113001' END
FROM causes WHERE causes.id = jobs.id;

CREATE TABLE conflicts ( -- pairs of scans with the same images and different patients, each named by one of its jobs
    job             TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE, -- the later one, which was held
    other           TEXT NOT NULL REFERENCES jobs (id) ON DELETE CASCADE,
    confirmed       INTEGER NOT NULL,
    other_confirmed INTEGER NOT NULL,
    open            INTEGER NOT NULL,
    PRIMARY KEY (job, other)
) STRICT, WITHOUT ROWID;
CREATE INDEX conflicts_by_other ON conflicts (other);
INSERT INTO conflicts SELECT j.id, j.conflict,
        EXISTS (SELECT 1 FROM events WHERE job_id = j.id AND state = 'queued') OR j.signed_by != '', 0, 1
    FROM jobs j JOIN jobs other ON other.id = j.conflict WHERE j.state != 'superseded';
DROP INDEX jobs_by_conflict;
ALTER TABLE jobs DROP COLUMN conflict;

-- The program writes the events, with one time for all those of a change.
DROP TRIGGER job_added;
DROP TRIGGER job_changed;

-- A delivery may now also be excluded.
ALTER TABLE deliveries ADD COLUMN rejected INTEGER NOT NULL DEFAULT 0; -- 1 once a rejection note names it
ALTER TABLE deliveries ADD COLUMN failed_at INTEGER NOT NULL DEFAULT 0; -- when it got its reason
UPDATE deliveries SET rejected = 1 WHERE offered AND object IN (
    SELECT o.number FROM jobs j JOIN objects o ON o.job_id = j.id WHERE j.state = 'retracted' AND o.kind != 'source');
CREATE INDEX deliveries_excluded ON deliveries (object) WHERE state = 'excluded';
CREATE INDEX deliveries_cancelled ON deliveries (object) WHERE state = 'cancelled';

CREATE TABLE earlier_deliveries ( -- those that a resend has begun again
    object      INTEGER NOT NULL REFERENCES objects ON DELETE CASCADE,
    destination TEXT NOT NULL,
    since       INTEGER NOT NULL, -- when the destination took it
    resent_at   INTEGER NOT NULL
) STRICT;
CREATE INDEX earlier_deliveries_by_object ON earlier_deliveries (object);
CREATE TRIGGER resent AFTER UPDATE OF state ON deliveries WHEN old.state = 'delivered' AND new.state = 'owed' BEGIN
    INSERT INTO earlier_deliveries VALUES (old.object, old.destination, old.since, new.since);
END;

-- The lifecycle.Rules, as JSON, with which the deliveries were last reconciled. Of a destination that has left the
-- settings, only its deliveries still tell.
ALTER TABLE delivery ADD COLUMN rules TEXT NOT NULL DEFAULT '';
UPDATE delivery SET rules = (SELECT json_object('Destinations', json_group_array(json(rule))) FROM (
    SELECT json_object('Name', d.destination, 'Send', json_group_array(DISTINCT o.kind),
        'AfterReview', json(iif(max(d.state = 'waiting' AND o.kind != 'source'), 'true', 'false'))) AS rule
    FROM deliveries d JOIN objects o ON o.number = d.object WHERE d.state IN ('owed', 'waiting') GROUP BY d.destination));

CREATE TABLE generation (number INTEGER NOT NULL) STRICT; -- counts the changes, as does the file of that name
INSERT INTO generation VALUES (0);
