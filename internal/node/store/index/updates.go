package index

import (
	"context"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
)

const selectUpdates = `SELECT u.series_id AS scanid, u.name AS "patient.name", u.id AS "patient.id",
	u.issuer AS "patient.issuer", u.birth_date AS "patient.birthdate", u.sex AS "patient.sex", u.address, u.asked
	FROM updates u `

// Updates lists all that are still to be applied, oldest first.
func (x *Index) Updates(ctx context.Context) ([]lifecycle.Update, error) {
	return list[lifecycle.Update](ctx, x.db, selectUpdates+`ORDER BY u.rowid`)
}

// UpdatesToDecide leaves out those that merely wait for their scan to get a report, which some never do.
func (x *Index) UpdatesToDecide(ctx context.Context) ([]lifecycle.Update, error) {
	return list[lifecycle.Update](ctx, x.db, selectUpdates+`LEFT JOIN series s ON s.id = u.series_id WHERE s.id IS NULL
		OR EXISTS (SELECT 1 FROM jobs WHERE series_id = s.id
			AND (state = `+analysed+` AND successor = '' AND NOT removed OR state = `+retracted+` AND number = `+head+`))
		ORDER BY u.rowid`)
}

// UpdatesTo lists those that give a scan a patient ID, or that are for one of some scans.
func (x *Index) UpdatesTo(ctx context.Context, patientID string, scanIDs []string) ([]lifecycle.Update, error) {
	return list[lifecycle.Update](ctx, x.db, selectUpdates+`WHERE u.id = ? OR u.series_id`+among, patientID,
		array(scanIDs))
}

// JobsWithID lists the last job of each scan that has a patient ID.
func (x *Index) JobsWithID(ctx context.Context, patientID string) (found []*lifecycle.Job, err error) {
	// The search column spares decoding every header.
	jobs, err := listJobs(ctx, x.db, `WHERE instr(j.search, ?) AND j.number = `+head, identity.Fold(patientID))
	for _, j := range jobs {
		if j.Identity().ID == patientID {
			found = append(found, j)
		}
	}
	return found, err
}

// SaveUpdates stores all or none, each in place of its scan's earlier one.
func (x *Index) SaveUpdates(ctx context.Context, updates ...lifecycle.Update) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		w := writer{ctx: ctx, tx: tx}
		for _, u := range updates {
			p := u.Patient
			w.exec(`INSERT OR REPLACE INTO updates VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
				u.ScanID, p.Name, p.ID, p.Issuer, p.BirthDate, p.Sex, u.Address, u.Asked)
		}
		return w.err
	})
}

// DropUpdate forgets a scan's, if it has one.
func (x *Index) DropUpdate(ctx context.Context, scanID string) error {
	return x.exec(ctx, `DELETE FROM updates WHERE series_id = ?`, scanID)
}

// WithdrawUpdate is DropUpdate, but also takes back the offer that was made of the update.
func (x *Index) WithdrawUpdate(ctx context.Context, u lifecycle.Update) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		_, err := tx.ExecContext(ctx,
			`UPDATE series SET offer = NULL WHERE id = ?1 AND ?2; DELETE FROM updates WHERE series_id = ?1`, u.ScanID, u.Asked)
		return err
	})
}
