package spool

import (
	"bytes"
	"hash"
	"io"
	"os"
	"sync"

	"dentinel/internal/node/datadir"
)

// stageMemory holds a slice of 1000×1000 pixels. Larger instances overflow into a nameless file.
const stageMemory = 2 << 20

var stageBuffers = sync.Pool{New: func() any { return new([stageMemory]byte) }}

// stage collects one instance at its sender's pace, so that a slow sender never holds a log's lock.
type stage struct {
	dir      *datadir.Dir
	buffer   *[stageMemory]byte
	buffered int
	overflow *os.File // what came before the buffer's bytes
	size     int64
	crc      hash.Hash32
}

func newStage(dir *datadir.Dir) *stage {
	return &stage{dir: dir, buffer: stageBuffers.Get().(*[stageMemory]byte), crc: datadir.NewCRC()}
}

func (s *stage) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if s.buffered == stageMemory {
			if err := s.spill(); err != nil {
				return len(p) - len(rest), err
			}
		}
		n := copy(s.buffer[s.buffered:], rest)
		s.buffered, s.size, rest = s.buffered+n, s.size+int64(n), rest[n:]
	}
	return s.crc.Write(p)
}

func (s *stage) spill() (err error) {
	if err := s.dir.Room(s.size); err != nil {
		return err
	}
	if s.overflow == nil {
		if s.overflow, err = os.CreateTemp(s.dir.Path(datadir.Work), "incoming-"); err != nil {
			return err
		}
		if err := os.Remove(s.overflow.Name()); err != nil {
			return err
		}
	}
	_, err = s.overflow.Write(s.buffer[:s.buffered])
	s.buffered = 0
	return err
}

func (s *stage) reader() (io.Reader, error) {
	tail := bytes.NewReader(s.buffer[:s.buffered])
	if s.overflow == nil {
		return tail, nil
	}
	_, err := s.overflow.Seek(0, io.SeekStart)
	return io.MultiReader(s.overflow, tail), err
}

func (s *stage) close() {
	stageBuffers.Put(s.buffer)
	if s.overflow != nil {
		_ = s.overflow.Close() // It has no name, and is needed no more.
	}
}
