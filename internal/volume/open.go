package volume

import "io"

// Open returns the file's bytes.
func (s Source) Open() (io.ReadCloser, error) { return s.open() }

// Name is the file's place in what Discover looked at, fit for a message.
func (s Source) Name() string { return s.name }
