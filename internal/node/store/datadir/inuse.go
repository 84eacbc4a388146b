package datadir

import (
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// InUse reports whether a node holds a data folder. It creates nothing.
func InUse(root string) bool {
	lock := flock.New(filepath.Join(root, lockFile), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = lock.Close() }()
	free, err := lock.TryRLock()
	return err == nil && !free
}
