-- These let the node receive, analyse and deliver one series without reading all others of its study.
DROP INDEX series_by_study;
CREATE INDEX series_by_study ON series (study_uid, series_uid);

ALTER TABLE jobs ADD COLUMN study_uid TEXT NOT NULL DEFAULT '';  -- as in its series
ALTER TABLE jobs ADD COLUMN fragment INTEGER NOT NULL DEFAULT 0; -- 1 if it has too few slices for an analysis
UPDATE jobs SET study_uid = (SELECT study_uid FROM series WHERE id = jobs.series_id);
CREATE INDEX jobs_queued_by_study ON jobs (study_uid, number) WHERE state = 'queued';
CREATE INDEX jobs_queued_stacks ON jobs (study_uid, number) WHERE state = 'queued' AND reconstruction != '';
CREATE INDEX jobs_bearing ON jobs (study_uid) WHERE (signed_by != '' OR fragment AND state IN ('queued', 'refused')
    OR reconstruction != '' AND (revision > 0 OR state = 'retracted'));

ALTER TABLE deliveries ADD COLUMN source INTEGER NOT NULL DEFAULT 0; -- 1 if its object was received
UPDATE deliveries SET source = 1 WHERE object IN (SELECT number FROM objects WHERE kind = 'source');
CREATE INDEX deliveries_owed_results ON deliveries (destination, due_at, object) WHERE state = 'owed' AND source = 0;
