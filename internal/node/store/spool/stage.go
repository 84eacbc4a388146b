package spool

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"os"
	"sync"

	"dentinel/internal/node/store/datadir"
)

// A large buffer holds a slice of 1000×1000 pixels. There are only so many, so that memory does not grow
// with the senders; the others get a small one. What does not fit overflows into a nameless file.
const (
	largeBuffer  = 2 << 20
	largeBuffers = 8
	smallBuffer  = 128 << 10
)

var (
	largeInUse = make(chan struct{}, largeBuffers)
	largePool  = sync.Pool{New: func() any { return new([largeBuffer]byte) }}
	smallPool  = sync.Pool{New: func() any { return new([smallBuffer]byte) }}
)

// stage collects one instance at its sender's pace, so that a slow sender never holds a log's lock.
type stage struct {
	dir      *datadir.Dir
	buffer   []byte
	buffered int
	overflow *os.File // what came before the buffer's bytes
	size     int64
	metaSize int64 // of the file meta information, which the digest leaves out

	crc    uint32
	digest string
}

func newStage(dir *datadir.Dir) *stage {
	s := &stage{dir: dir}
	select {
	case largeInUse <- struct{}{}:
		s.buffer = largePool.Get().(*[largeBuffer]byte)[:]
	default:
		s.buffer = smallPool.Get().(*[smallBuffer]byte)[:]
	}
	return s
}

func (s *stage) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if s.buffered == len(s.buffer) {
			if err := s.spill(); err != nil {
				return len(p) - len(rest), err
			}
		}
		n := copy(s.buffer[s.buffered:], rest)
		s.buffered, s.size, rest = s.buffered+n, s.size+int64(n), rest[n:]
	}
	return len(p), nil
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

// copyTo writes the instance at an offset, and has the disk start on each piece at once.
func (s *stage) copyTo(log *os.File, at int64) error {
	spilled := s.size - int64(s.buffered)
	if s.overflow != nil {
		_, rewound := s.overflow.Seek(0, io.SeekStart)
		if _, err := log.Seek(at, io.SeekStart); err != nil || rewound != nil {
			return errors.Join(err, rewound)
		}
	}
	for done := int64(0); done < spilled; {
		n, err := io.CopyN(log, s.overflow, min(spilled-done, 4*largeBuffer))
		if err != nil {
			return err
		}
		startWriteback(log, at+done, n)
		done += n
	}
	_, err := log.WriteAt(s.buffer[:s.buffered], at+spilled)
	startWriteback(log, at+spilled, int64(s.buffered))
	return err
}

// sum computes the checksums, once.
func (s *stage) sum() error {
	if s.digest != "" {
		return nil
	}
	content := func(from int64) io.Reader {
		spilled := s.size - int64(s.buffered)
		tail := bytes.NewReader(s.buffer[max(0, from-spilled):s.buffered])
		if from >= spilled {
			return tail
		}
		return io.MultiReader(bufio.NewReaderSize(io.NewSectionReader(s.overflow, from, spilled-from), smallBuffer), tail)
	}
	crc, digest := datadir.NewCRC(), sha256.New()
	if _, err := io.CopyN(crc, content(0), s.metaSize); err != nil {
		return err
	}
	if _, err := io.Copy(io.MultiWriter(crc, digest), content(s.metaSize)); err != nil {
		return err
	}
	s.crc, s.digest = crc.Sum32(), hex.EncodeToString(digest.Sum(nil))
	return nil
}

func (s *stage) close() {
	if len(s.buffer) == largeBuffer {
		largePool.Put((*[largeBuffer]byte)(s.buffer))
		<-largeInUse
	} else {
		smallPool.Put((*[smallBuffer]byte)(s.buffer))
	}
	if s.overflow != nil {
		_ = s.overflow.Close() // The file is unlinked, and its content is no longer needed.
	}
}
