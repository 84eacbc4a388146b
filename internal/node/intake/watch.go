package intake

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"dentinel/conf"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// Watcher imports what scanner software exports into one folder. It polls, because a network share sends no change
// notifications. It logs no path, as exports are named after patients.
type Watcher struct {
	Folder  conf.Folder
	MaxSize int64 // of one instance
	Spool   *spool.Spool
	Index   *index.Index
	Log     *slog.Logger

	done    map[string]bool   // fingerprints
	pending map[string]export // by subfolder
}

// An export is the new files in one subfolder, or those directly in the watched folder. They are imported together.
type export struct {
	files []file
	since time.Time // when they last changed
}

type file struct{ path, fingerprint string }

// Run imports until ctx ends.
func (w *Watcher) Run(ctx context.Context) {
	var errorLog retry.ErrorLog
	for {
		started := time.Now()
		exports, err := w.look(ctx)
		// However many old exports the folder holds, looking takes a tenth of the time at most.
		pause := max(w.Folder.Quiet/4, 9*time.Since(started))
		for _, files := range exports {
			err = errors.Join(err, retry.Recover(func() error { return w.take(ctx, files) }))
		}
		errorLog.Report(ctx, w.Log, "cannot import from a watched folder, and will try again", err)
		if !retry.Sleep(ctx, min(pause, time.Minute)) {
			return
		}
	}
}

// look returns the exports that have not changed for the quiet time.
func (w *Watcher) look(ctx context.Context) (ready [][]file, err error) {
	if w.done == nil {
		known, err := w.Index.Imports(ctx, w.Folder.Name)
		if err != nil {
			return nil, err
		}
		w.done = map[string]bool{}
		w.remember(known)
	}
	found, err := w.walk(ctx)
	pending := map[string]export{}
	for name, files := range found {
		e := w.pending[name]
		if !slices.Equal(e.files, files) {
			e = export{files, time.Now()}
		} else if time.Since(e.since) >= w.Folder.Quiet {
			ready = append(ready, files)
			continue // If the import fails, another quiet time passes before the next try.
		}
		pending[name] = e
	}
	w.pending = pending
	return ready, err
}

func (w *Watcher) remember(fingerprints []string) {
	for _, fingerprint := range fingerprints {
		w.done[fingerprint] = true
	}
}

// walk goes on past what it cannot read, and returns the last such error.
func (w *Watcher) walk(ctx context.Context) (found map[string][]file, fault error) {
	found = map[string][]file{}
	root := string(w.Folder.Path) + string(filepath.Separator) // The separator makes WalkDir follow a link.
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			fault = fmt.Errorf("cannot list all of %s (%w); check that it exists and that this user may read it",
				w.Folder.Path, withoutPath(err))
			return nil
		}
		if !entry.Type().IsRegular() {
			return ctx.Err()
		}
		if info, err := entry.Info(); err == nil { // Else it has just gone.
			relative := strings.TrimPrefix(path, root)
			subfolder, _, _ := strings.Cut(filepath.Dir(relative), string(filepath.Separator))
			if f := (file{path, fingerprint(relative, info)}); !w.done[f.fingerprint] {
				found[subfolder] = append(found[subfolder], f)
			}
		}
		return nil
	})
	return found, fault
}

func fingerprint(relative string, info fs.FileInfo) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %d %d", relative, info.Size(), info.ModTime().UnixNano()))
	return hex.EncodeToString(sum[:16])
}

func withoutPath(err error) error {
	if wrapped, ok := errors.AsType[*fs.PathError](err); ok {
		return wrapped.Err
	}
	return err
}
