package index

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"
)

// checkGeneration returns an error if the database lacks changes that were committed, as after the loss of its
// write-ahead log. The node would then send what was retracted, and give a UID a second content.
func (x *Index) checkGeneration(ctx context.Context) error {
	text, err := io.ReadAll(x.generation)
	if err != nil {
		return err
	}
	committed, _ := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64) // A new or restored folder has none.
	if committed == 0 {
		return nil
	}
	var found int64
	if err := x.db.GetContext(ctx, &found, `SELECT number FROM generation`); err != nil || found < committed {
		return errors.Join(errors.New("it lacks its latest changes, as when it is an old copy or index.db-wal was lost"), err)
	}
	return nil
}

// noteGeneration needs no sync and may fail, since a number that is too low only weakens the check.
func (x *Index) noteGeneration(number int64) {
	_, _ = x.generation.WriteAt(fmt.Appendf(nil, "%020d\n", number), 0)
}

// soundFor is how long Ping trusts a check that has passed.
const soundFor = 2 * time.Second

// Ping returns an error if the database does not answer, or if the tables of scans and jobs are damaged. A check of all
// tables would take minutes.
func (x *Index) Ping(ctx context.Context) error {
	if last := x.checked.Load(); last != nil && time.Since(*last) < soundFor {
		return x.exec(ctx, `SELECT 1 FROM jobs LIMIT 1`)
	}
	if err := x.exec(ctx, `PRAGMA shrink_memory`); err != nil { // The check must read the disk, and not the cache.
		return err
	}
	for _, table := range []string{"series", "jobs"} {
		if faults, err := list[string](ctx, x.db, `PRAGMA quick_check(`+table+`)`); err != nil {
			return err
		} else if len(faults) != 1 || faults[0] != "ok" {
			return fmt.Errorf("the table %s is damaged", table)
		}
	}
	x.checked.Store(new(time.Now()))
	return nil
}
