package index

import (
	"context"

	"github.com/jmoiron/sqlx"
)

// Imports lists the fingerprints of the files in a watched folder that have been dealt with.
func (x *Index) Imports(ctx context.Context, folder string) ([]string, error) {
	return list[string](ctx, x.db, `SELECT fingerprint FROM imports WHERE folder = ?`, folder)
}

// AddImports records files as dealt with.
func (x *Index) AddImports(ctx context.Context, folder string, fingerprints []string) error {
	return x.write(ctx, func(tx *sqlx.Tx) error {
		for _, fingerprint := range fingerprints {
			if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO imports VALUES (?, ?)`, folder, fingerprint); err != nil {
				return err
			}
		}
		return nil
	})
}
