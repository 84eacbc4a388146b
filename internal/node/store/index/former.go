package index

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"

	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
)

// A Hasher turns patient details into values that can be compared, and not read. It keeps an empty value empty.
type Hasher struct{ key []byte }

// Hasher returns the one that made the details of the former patients.
func (x *Index) Hasher(ctx context.Context) (Hasher, error) { return hasherOf(ctx, x.db) }

func hasherOf(ctx context.Context, from sqlx.QueryerContext) (h Hasher, err error) {
	err = sqlx.GetContext(ctx, from, &h.key, `SELECT key FROM hash_key`)
	return h, err
}

func (h Hasher) text(text string) string {
	if text == "" {
		return ""
	}
	mac := hmac.New(sha256.New, h.key)
	mac.Write([]byte(text))
	return fmt.Sprintf("%.12x", mac.Sum(nil))
}

func (h Hasher) each(texts []string) (hashes []string) {
	for _, text := range texts {
		hashes = append(hashes, h.text(text))
	}
	return hashes
}

// Identity hashes what names the patient. identity.SameName holds of two hashed names if it does of the names.
func (h Hasher) Identity(i identity.Identity) identity.Identity {
	i = i.Tidy()
	return identity.Identity{
		Name: strings.Join(h.each(identity.Spellings(i.Name)), "="),
		ID:   h.text(i.ID), Issuer: h.text(i.Issuer), BirthDate: h.text(i.BirthDate),
	}
}

// FormerPatient is the hashed identity of a scan whose details have been removed.
type FormerPatient struct {
	ScanID string
	identity.Identity
}

// FormerPatients lists all of them.
func (x *Index) FormerPatients(ctx context.Context) ([]FormerPatient, error) {
	return list[FormerPatient](ctx, x.db,
		`SELECT series_id AS scanid, name, id, issuer, birth_date AS birthdate FROM former_patients`)
}

// RememberPatient keeps hashes of the details of a job's scan, before that is deleted. The job need not be stored.
func (x *Index) RememberPatient(ctx context.Context, job *lifecycle.Job) error {
	return x.transact(ctx, func(tx *sqlx.Tx) error { return rememberPatient(ctx, tx, job.ScanID, job) })
}

func rememberPatient(ctx context.Context, tx *sqlx.Tx, scanID string, more ...*lifecycle.Job) error {
	hash, err := hasherOf(ctx, tx)
	if err != nil {
		return err
	}
	jobs, err := listJobs(ctx, tx, `WHERE s.id = ?`, scanID)
	w := writer{ctx: ctx, tx: tx, err: err}
	for _, j := range append(jobs, more...) {
		if j.Header != nil {
			who, words := hash.Identity(j.Identity()), strings.Fields(searchable(j)+" "+identity.Fold(j.StudyUID))
			w.exec(`INSERT OR IGNORE INTO former_patients VALUES (?, ?, ?, ?, ?, ?)`, scanID, who.Name, who.ID, who.Issuer,
				who.BirthDate, strings.Join(slices.Sorted(slices.Values(hash.each(words))), " "))
		}
	}
	return w.err
}

// Unlink removes all that ties the audit log's lines about some deleted scans to their patient.
func (x *Index) Unlink(ctx context.Context, scanIDs []string) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		w := writer{ctx: ctx, tx: tx}
		w.exec(`DELETE FROM former_patients WHERE series_id`+among, array(scanIDs))
		w.exec(`DELETE FROM updates WHERE series_id`+among, array(scanIDs)) // A message may have come during the deletion.
		w.exec(`UPDATE unsent SET patient_id = '', issuer = ''
			WHERE number IN (SELECT number FROM audit WHERE series_id`+among+`)`, array(scanIDs))
		return w.err
	})
}
