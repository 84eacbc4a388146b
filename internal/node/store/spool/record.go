package spool

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"time"

	"dentinel/internal/node/store/datadir"
	"dentinel/internal/volume"
)

// A log is a run of records. Numbers are little endian.
//
//	 0  magic
//	 4  length of the note, 32 bits
//	 8  length of the body, 64 bits
//	16  CRC-32C of the body
//	20  CRC-32C of the record's offset in the log (64 bits), the 20 bytes above and the note
//	24  the note, JSON
//	    the body: a DICOM Part 10 file, or nothing
//
// The offset is in the checksum so that a log inside somebody's pixels does not pass for records.
const (
	magic       = "DNTL"
	headerSize  = 24
	maxNoteSize = 64 << 10
)

// The events that a note tells of.
const (
	stored   = "stored"   // an instance arrived whole
	lost     = "lost"     // an instance was offered, but not stored
	released = "released" // a feed ended in good order
	// restarted means that the node stopped while a sender was bringing the series in several associations.
	restarted = "restarted"
	// moved takes the place of another patient's record, which a log of format 1 could hold.
	moved = "moved"
)

type note struct {
	Event  string    `json:"event"`
	Time   time.Time `json:"time"`
	Sender string    `json:"sender"`
	Feed   string    `json:"feed"`
	UIDs
	Place       *volume.Place `json:"place,omitempty"`   // of a slice; earlier releases did not note it
	Shadow      bool          `json:"shadow,omitempty"`  // the sender was in shadow mode
	PatientHash string        `json:"patient,omitempty"` // of the patient's ID, in format 1 alone
	Digest      string        `json:"sha256,omitempty"`  // of the data set, without the file's meta information
	Since       int64         `json:"since,omitempty"`   // the log's size when a released feed began
	Sent        int           `json:"offered,omitempty"` // how many its sender has offered in a row, copies included
}

type record struct {
	note
	body      datadir.Extent
	start     int64
	afterHole bool // bytes that are no record come before it
}

func (r record) end() int64 { return r.body.Offset + r.body.Size }

// encode returns what precedes the body of a record that starts at an offset.
func (r record) encode(at int64) ([]byte, error) {
	text, err := json.Marshal(r.note)
	if err != nil {
		return nil, err
	}
	head := binary.LittleEndian.AppendUint32([]byte(magic), uint32(len(text)))
	head = binary.LittleEndian.AppendUint64(head, uint64(r.body.Size))
	head = binary.LittleEndian.AppendUint32(head, r.body.CRC)
	head = binary.LittleEndian.AppendUint32(head, headerCRC(at, head, text))
	return append(head, text...), nil
}

func headerCRC(at int64, head, text []byte) uint32 {
	sum := datadir.NewCRC()
	sum.Write(binary.LittleEndian.AppendUint64(nil, uint64(at)))
	sum.Write(head[:headerSize-4])
	sum.Write(text)
	return sum.Sum32()
}

var errNoRecord = errors.New("no record starts here")

// decode reads the record at an offset. Its body is not checked, but lies within the log.
func decode(log *io.SectionReader, at int64) (r record, err error) {
	head := make([]byte, headerSize)
	if at+headerSize > log.Size() {
		return r, errNoRecord
	}
	if _, err := log.ReadAt(head, at); err != nil {
		return r, err
	}
	noteSize := int64(binary.LittleEndian.Uint32(head[4:]))
	r.body = datadir.Extent{
		Offset: at + headerSize + noteSize,
		Size:   int64(binary.LittleEndian.Uint64(head[8:])),
		CRC:    binary.LittleEndian.Uint32(head[16:]),
	}
	if string(head[:4]) != magic || noteSize == 0 || noteSize > maxNoteSize || r.body.Size < 0 ||
		r.body.Size > log.Size()-r.body.Offset {
		return r, errNoRecord
	}
	text := make([]byte, noteSize)
	if _, err := log.ReadAt(text, at+headerSize); err != nil {
		return r, err
	}
	if headerCRC(at, head, text) != binary.LittleEndian.Uint32(head[20:]) || json.Unmarshal(text, &r.note) != nil {
		return r, errNoRecord
	}
	return r, nil
}

// scan lists a log's records. It steps over bytes that are no record, so that
// damage in the middle does not hide what follows.
func scan(log *io.SectionReader) (records []record, err error) {
	var end int64
	for at := end; at < log.Size(); {
		r, err := decode(log, at)
		if errors.Is(err, errNoRecord) {
			at, err = nextMagic(log, at+1)
		} else if err == nil {
			r.start, r.afterHole = at, at != end
			records, at, end = append(records, r), r.end(), r.end()
		}
		if err != nil {
			return nil, err
		}
	}
	return records, nil
}

func nextMagic(log *io.SectionReader, from int64) (int64, error) {
	window := make([]byte, 16<<10)
	for ; from < log.Size(); from += int64(len(window) - len(magic)) {
		n, err := log.ReadAt(window, from)
		if err != nil && !errors.Is(err, io.EOF) {
			return 0, err
		}
		if i := bytes.Index(window[:n], []byte(magic)); i >= 0 {
			return from + int64(i), nil
		}
	}
	return log.Size(), nil
}
