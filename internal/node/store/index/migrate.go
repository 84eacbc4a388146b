package index

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/jmoiron/sqlx"
)

// Script number N leads from version N-1 of the tables to version N, which SQLite keeps as user_version.
//
//go:embed migrations/*.sql
var migrations embed.FS

// migrate runs the scripts that the database has not seen, all or none.
func migrate(ctx context.Context, tx *sqlx.Tx, scripts fs.FS) error {
	names, err := fs.Glob(scripts, "migrations/*.sql")
	if err != nil {
		return err
	}
	var version int
	if err := tx.GetContext(ctx, &version, `PRAGMA user_version`); err != nil {
		return err
	}
	if version > len(names) {
		return errors.New("a newer version wrote it")
	}
	for i, name := range names {
		if !strings.HasPrefix(name, fmt.Sprintf("migrations/%04d_", i+1)) {
			return fmt.Errorf("%s is not migration number %d", name, i+1)
		} else if i < version {
			continue
		}
		script, err := fs.ReadFile(scripts, name)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, fmt.Sprintf("%s; PRAGMA user_version = %d", script, i+1)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
