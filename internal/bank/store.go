package bank

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"dentinel/internal/node/store/datadir"
)

// format is the version of a bank's folder.
const format = 1

// The entries of a bank's folder. Only bankFile holds anything of a patient.
const (
	bankFile      = "bank.json"
	scratchFolder = "bank.json.part"
	lockFile      = "lock"
	encoderFolder = "encoder"
)

// ErrUnusable marks a folder that holds no bank which this program can use.
var ErrUnusable = errors.New("cannot use the bank")

func unusable(dir, problem string) error { return fmt.Errorf("%w %s: %s", ErrUnusable, dir, problem) }

// Open reads the bank in a folder, or returns nil for "". It loads no native code.
func Open(dir string) (*Bank, error) {
	if dir == "" {
		return nil, nil
	}
	b := &Bank{}
	if err := readVersioned(dir, bankFile, b); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(b.Cases, func(c Case) bool {
		return len(c.Embedding) == 0 || len(c.Embedding) != len(b.Cases[0].Embedding)
	}) {
		return nil, unusable(dir, "its embeddings differ in length; build it again")
	}
	return b, nil
}

// readVersioned reads one of a bank's JSON files.
func readVersioned(dir, name string, into any) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return unusable(dir, "it has no "+name+"; give the folder that 'dentinel bank build' made")
	} else if err != nil {
		return err
	}
	var version struct{ Format int }
	if err = json.Unmarshal(data, &version); version.Format > format {
		return unusable(dir, fmt.Sprintf("it has format %d, and this version knows only up to %d; install a newer dentinel",
			version.Format, format))
	}
	if err != nil || version.Format < 1 || json.Unmarshal(data, into) != nil {
		return unusable(dir, name+" is damaged; restore it or build the bank again")
	}
	return nil
}

// save finds the prior anew, and replaces the bank's file atomically.
func (b *Bank) save(dir string) error {
	b.Format, b.Prior = format, newPriors(b.Cases).find(nil)
	data, err := json.Marshal(b)
	if err != nil {
		return err
	}
	// What a crash left in the scratch folder may hold records that are now being erased.
	scratch := filepath.Join(dir, scratchFolder)
	if err := cmp.Or(os.RemoveAll(scratch), os.Mkdir(scratch, 0o700)); err != nil {
		return err
	}
	defer func() { _ = os.Remove(scratch) }() // It is empty.
	return datadir.WriteFile(filepath.Join(dir, bankFile), scratch, data)
}

// Find returns the cases of the matching patients in the bank in a folder, which may be "".
func Find(dir string, match func(Patient) bool) ([]Case, error) {
	b, err := Open(dir)
	if b == nil {
		return nil, err
	}
	return slices.DeleteFunc(b.Cases, func(c Case) bool { return !match(c.Patient) }), nil
}

// Erase removes the cases that Find returns, and their words from the prior.
func Erase(dir string, match func(Patient) bool) (erased int, err error) {
	// If the patient is not in the bank, nothing is written, so a read-only bank gives no error.
	if found, err := Find(dir, match); len(found) == 0 {
		return 0, err
	}
	lock := flock.New(filepath.Join(dir, lockFile))
	if err := lock.Lock(); err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, lock.Close()) }()
	b, err := Open(dir)
	if err != nil {
		return 0, err
	}
	before := len(b.Cases)
	b.Cases = slices.DeleteFunc(b.Cases, func(c Case) bool { return match(c.Patient) })
	if err := b.save(dir); err != nil {
		return 0, err
	}
	return before - len(b.Cases), nil
}
