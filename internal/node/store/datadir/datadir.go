// Package datadir owns the layout of the data folder: its format version, its lock and its free space.
package datadir

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"sync"

	"github.com/dustin/go-humanize"
	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"
)

// Format is the version of everything in the folder. Later versions must open all earlier ones.
const Format = 2

// The entries of a data folder.
const (
	Spool   = "spool"    // a log for each scan
	Results = "results"  // a folder for each job, never changed once it is there
	Work    = "work"     // scratch, emptied at each start
	Index   = "index.db" // jobs, objects and what is owed
	// Generation counts the changes of the index from outside it, so that the loss of the latest ones shows.
	Generation = "generation"
	// Spare takes up some room, which is given up when a full disk leaves none for removing things.
	Spare = "spare"

	manifestFile = "dentinel.json"
	lockFile     = "lock"
)

// HowToRestore ends an error after which the node must not start on the folder.
const HowToRestore = "move the contents of the data folder aside, and fill it from a backup with `dentinel restore`"

// ErrFull means that a write would eat into the reserve.
var ErrFull = errors.New("the disk is nearly full")

// Dir is an open data folder, which no other node can open.
type Dir struct {
	// ID is random, and tells this node's messages from another's on a shared NATS server.
	ID string
	// Epoch is empty until a restore, and new after each. Result UIDs derive from it, since a
	// restored folder has forgotten some that it gave out.
	Epoch string
	// Format is the version that the folder has, until Upgraded is called.
	Format int

	root    string
	reserve int64
	lock    *flock.Flock

	sparing    sync.Mutex
	spareUsers int
}

type manifest struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	Epoch  string `json:"epoch,omitempty"`
}

// Open locks a data folder, and makes it if need be. Room keeps reserve bytes of its disk free.
func Open(root string, reserve int64) (*Dir, error) {
	d := &Dir{root: root, reserve: reserve, lock: flock.New(filepath.Join(root, lockFile))}
	if err := d.open(); err != nil {
		_ = d.lock.Close()
		if _, ok := errors.AsType[*fs.PathError](err); ok {
			err = fmt.Errorf("cannot use the data folder (%w); set data_dir to a folder that this user may write", err)
		}
		return nil, err
	}
	return d, nil
}

func (d *Dir) open() error {
	if err := os.MkdirAll(d.root, 0o700); err != nil {
		return err
	}
	if locked, err := d.lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return fmt.Errorf("another node is using the data folder %s; stop it, or set another data_dir", d.root)
	}
	if err := d.readManifest(); err != nil {
		return err
	}
	// With a new index every scan would be analysed again, and its results' UIDs used twice.
	if info, err := os.Stat(d.Path(Index)); errors.Is(err, fs.ErrNotExist) || err == nil && info.Size() == 0 {
		if results, _ := os.ReadDir(d.Path(Results)); len(results) > 0 {
			return fmt.Errorf("%s is missing or empty; %s", d.Path(Index), HowToRestore)
		}
	}
	if err := os.RemoveAll(d.Path(Work)); err != nil {
		return err
	}
	if !d.yieldSpare() { // A node on a full disk must start, so that it can be told what to delete.
		d.fillSpare()
	}
	for _, name := range []string{Spool, Results, Work} {
		if err := os.MkdirAll(d.Path(name), 0o700); err != nil {
			return err
		}
	}
	return Sync(d.root)
}

func (d *Dir) readManifest() error {
	text, err := os.ReadFile(d.Path(manifestFile))
	if errors.Is(err, fs.ErrNotExist) {
		return d.adopt()
	} else if err != nil {
		return err
	}
	var m manifest
	if json.Unmarshal(text, &m) != nil || m.Format < 1 || m.ID == "" {
		return fmt.Errorf("%s is damaged; restore it from a backup", d.Path(manifestFile))
	}
	if m.Format > Format {
		return fmt.Errorf("the data folder %s has format %d, and this version knows only up to %d; install a newer dentinel",
			d.root, m.Format, Format)
	}
	d.ID, d.Epoch, d.Format = m.ID, m.Epoch, m.Format
	return nil
}

// Upgraded records that all of the folder now has today's format.
func (d *Dir) Upgraded() error {
	d.Format = Format
	text, err := json.Marshal(manifest{Format, d.ID, d.Epoch})
	if err != nil {
		return err
	}
	return WriteFile(d.Path(manifestFile), d.root, text)
}

// NewEpoch changes the epoch in a manifest that is not yet in its place.
func NewEpoch(path string) error {
	var m manifest
	text, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(text, &m)
	}
	if err != nil {
		return err
	}
	m.Epoch = rand.Text()[:12]
	if text, err = json.Marshal(m); err != nil {
		return err
	}
	return WriteFile(path, filepath.Dir(path), text)
}

// adopt starts a new data folder, unless that would put somebody else's files at risk.
func (d *Dir) adopt() error {
	for _, name := range []string{Spool, Results, Work, Index} {
		if _, err := os.Lstat(d.Path(name)); err == nil {
			return fmt.Errorf("%s is no data folder, but has an entry named %q; set data_dir to an empty folder", d.root, name)
		}
	}
	d.ID = rand.Text()[:12]
	if err := d.Upgraded(); err != nil {
		return err
	}
	return Sync(filepath.Dir(d.root))
}

// Close releases the lock.
func (d *Dir) Close() error { return d.lock.Close() }

// Path locates an entry.
func (d *Dir) Path(names ...string) string { return filepath.Join(d.root, filepath.Join(names...)) }

// Free is how many bytes its disk has left, the reserve included.
func (d *Dir) Free() (int64, error) {
	var disk unix.Statfs_t
	if err := unix.Statfs(d.root, &disk); err != nil {
		return 0, fmt.Errorf("cannot reach the data folder: %w", err)
	}
	return int64(min(disk.Bavail*uint64(disk.Bsize), math.MaxInt64)), nil
}

// Room returns ErrFull unless size more bytes would leave the reserve free.
func (d *Dir) Room(size int64) error {
	free, err := d.Free()
	if err == nil && free-size < d.reserve {
		return fmt.Errorf("%w: %s are free, and storage.reserve is %s; free some space",
			ErrFull, humanize.IBytes(uint64(free)), humanize.IBytes(uint64(d.reserve)))
	}
	return err
}
