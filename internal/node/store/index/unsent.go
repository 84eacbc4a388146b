package index

import (
	"cmp"
	"context"

	"dentinel/internal/node/lifecycle"
)

// Subject is how an audit repository knows a scan.
type Subject struct {
	StudyUID  string `db:"study_uid"`
	PatientID string `db:"patient_id"`
	Issuer    string
}

// SubjectOf returns that of a job.
func SubjectOf(j *lifecycle.Job) Subject {
	patient := j.Identity()
	return Subject{j.StudyUID, patient.ID, patient.Issuer}
}

// Subject returns that of a scan's latest job.
func (x *Index) Subject(ctx context.Context, scanID string) (Subject, error) {
	jobs, err := listJobs(ctx, x.db, `WHERE s.id = ? AND j.number = `+head, scanID)
	if err != nil || len(jobs) == 0 {
		return Subject{}, cmp.Or(err, ErrNotFound)
	}
	return SubjectOf(jobs[0]), nil
}

// Unsent lists the oldest lines that the audit repository is owed.
func (x *Index) Unsent(ctx context.Context, limit int) ([]Entry, error) {
	return list[Entry](ctx, x.db, selectEntries+`, study_uid, patient_id, issuer
		FROM unsent JOIN audit USING (number) ORDER BY number LIMIT ?`, limit)
}

// CountUnsent counts all that it is owed.
func (x *Index) CountUnsent(ctx context.Context) (count int, err error) {
	err = x.db.GetContext(ctx, &count, `SELECT count(*) FROM unsent`)
	return count, err
}

// Sent records that it is no longer owed the lines up to a number.
func (x *Index) Sent(ctx context.Context, number int64) error {
	return x.exec(ctx, `DELETE FROM unsent WHERE number <= ?`, number)
}
