package index

import (
	"context"
	"database/sql"
)

// Imports lists the fingerprints of the files in a watched folder that have been dealt with.
func (x *Index) Imports(ctx context.Context, folder string) ([]string, error) {
	return list(ctx, x, single[string], `SELECT fingerprint FROM imports WHERE folder = ?`, folder)
}

// AddImports records files as dealt with.
func (x *Index) AddImports(ctx context.Context, folder string, fingerprints []string) error {
	return x.write(ctx, func(tx *sql.Tx) error {
		for _, fingerprint := range fingerprints {
			if _, err := tx.ExecContext(ctx, `INSERT OR IGNORE INTO imports VALUES (?, ?)`, folder, fingerprint); err != nil {
				return err
			}
		}
		return nil
	})
}
