// Package backup copies a running node's data folder into a tar stream, and restores it.
package backup

import (
	"archive/tar"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

// Action is the audit log's word for a backup.
const Action = "backup"

// summaryFile ends a backup. Without it, a tar stream that was cut between two files would look whole.
const summaryFile = "backup.json"

// Summary describes a backup.
type Summary struct {
	// Started is the time up to which the backup holds all that the node had acknowledged.
	Started time.Time `json:"started"`
	Scans   int       `json:"scans"`
	Files   int       `json:"files"`
	Bytes   int64     `json:"bytes"`
	CRC     uint32    `json:"crc32c"` // of each file's name and content, in order
}

// totals sums up the files of a backup, as they are written and as they are read.
type totals struct {
	Summary
	sum hash.Hash32
}

func newTotals() *totals { return &totals{sum: datadir.NewCRC()} }

// copy counts a file while it copies its content.
func (t *totals) copy(header *tar.Header, to io.Writer, from io.Reader) error {
	_, _ = fmt.Fprintf(t.sum, "%q %q", header.Name, header.Linkname) // A hash cannot fail.
	n, err := io.CopyN(io.MultiWriter(to, t.sum), from, header.Size)
	if t.Files, t.Bytes, t.CRC = t.Files+1, t.Bytes+n, t.sum.Sum32(); path.Dir(header.Name) == datadir.Spool {
		t.Scans++
	}
	return err
}

// Write streams a backup, during which nothing may be removed from the data folder.
//
// The index is copied first. Logs only grow and results never change, so the files that follow hold
// at least what it names, and a node that opens them finds what it would after a crash.
func Write(ctx context.Context, dir *datadir.Dir, x *index.Index, w io.Writer) error {
	scratch, err := os.MkdirTemp(dir.Path(datadir.Work), "backup-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	b := writer{out: tar.NewWriter(w), totals: newTotals(), jobs: map[string]bool{}, linked: map[uint64]string{}}
	b.Started = time.Now()
	jobIDs, err := x.Snapshot(ctx, path.Join(scratch, datadir.Index))
	if err != nil {
		return fmt.Errorf("cannot copy the index: %w", err)
	}
	for _, id := range jobIDs {
		b.jobs[id] = true
	}
	if err := b.file(os.DirFS(scratch), datadir.Index); err != nil {
		return err
	}
	if err := b.folder(ctx, os.DirFS(dir.Path()), "."); err != nil {
		return err
	}
	summary, err := json.Marshal(b.Summary)
	if err != nil {
		return err
	}
	if err := b.out.WriteHeader(&tar.Header{
		Name: summaryFile, Size: int64(len(summary)), Mode: 0o600, ModTime: b.Started,
	}); err != nil {
		return err
	}
	if _, err := b.out.Write(summary); err != nil {
		return err
	}
	return b.out.Close()
}

type writer struct {
	*totals
	out    *tar.Writer
	jobs   map[string]bool   // that the copy of the index knows
	linked map[uint64]string // the first name of each file that has several, by inode
}

// folder follows links, since a site may have moved the spool to another disk.
func (b *writer) folder(ctx context.Context, root fs.FS, name string) error {
	entries, err := fs.ReadDir(root, name)
	for _, entry := range entries {
		name := path.Join(name, entry.Name())
		if err := ctx.Err(); err != nil {
			return err
		}
		if b.omits(name) {
			continue
		}
		info, err := fs.Stat(root, name)
		if err == nil && info.IsDir() {
			err = b.folder(ctx, root, name)
		} else if err == nil && info.Mode().IsRegular() {
			err = b.file(root, name)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // A file that has vanished was a temporary one.
			return err
		}
	}
	return err
}

// omitted are scratch, what belongs to the running index, and the two files that hold a login in plain text.
var omitted = []string{
	datadir.Work, datadir.Spare, datadir.Generation, "lock", "lost+found", summaryFile,
	"console/local.json", "console/first-password",
}

func (b *writer) omits(name string) bool {
	return slices.Contains(omitted, name) || strings.HasPrefix(name, datadir.Index) ||
		path.Dir(name) == datadir.Results && !b.jobs[path.Base(name)]
}

func (b *writer) file(root fs.FS, name string) error {
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	header := &tar.Header{Typeflag: tar.TypeReg, Name: name, Size: info.Size(), Mode: 0o600, ModTime: info.ModTime()}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok && stat.Nlink > 1 && strings.HasPrefix(name, datadir.Results+"/") {
		if first, seen := b.linked[stat.Ino]; seen {
			header.Typeflag, header.Linkname, header.Size = tar.TypeLink, first, 0
		} else {
			b.linked[stat.Ino] = name
		}
	}
	if err := b.out.WriteHeader(header); err != nil {
		return err
	}
	var content io.Reader = file
	if path.Dir(name) == datadir.Spool {
		// A log shrinks when an instance that was never acknowledged is taken back.
		content = io.MultiReader(file, datadir.Zeros{})
	}
	return b.copy(header, b.out, content)
}
