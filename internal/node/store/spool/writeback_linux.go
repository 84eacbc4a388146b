package spool

import (
	"os"

	"golang.org/x/sys/unix"
)

// startWriteback does not wait, and so neither promises anything nor takes an error from the sync that follows.
// It leaves out the first page, which a head may still be written to.
func startWriteback(file *os.File, from, size int64) {
	const page = 4 << 10
	if size > 2*page {
		_ = unix.SyncFileRange(int(file.Fd()), from+page, size-page, unix.SYNC_FILE_RANGE_WRITE)
	}
}
