package peertest

import (
	"path/filepath"
	"testing"
)

// StoreSCP is DCMTK's storescp. It answers to any AE title.
type StoreSCP struct {
	*Process
	Address string
	Dir     string
}

// StartStoreSCP starts storescp with further arguments, on a free address if address is empty.
func StartStoreSCP(t testing.TB, address string, args ...string) *StoreSCP {
	t.Helper()
	path := Tool(t, "storescp", "dcmtk")
	if address == "" {
		address = FreeAddress(t)
	}
	dir := t.TempDir()
	args = append([]string{"--disable-host-lookup", "--output-directory", dir}, args...)
	return &StoreSCP{Start(t, address, path, append(args, Port(address))...), address, dir}
}

// Files lists what was received, in the order of the names. The newest file may still be growing.
func (s *StoreSCP) Files() []string {
	files, _ := filepath.Glob(filepath.Join(s.Dir, "*"))
	return files
}
