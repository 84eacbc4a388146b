package spool

import (
	"errors"
	"io"
	"os"
	"slices"

	"dentinel/internal/node/store/datadir"
)

// Mixed is a log of format 1, which was named after its series alone and may hold several patients.
type Mixed struct {
	dir     *datadir.Dir
	id      string
	records []record
	scans   map[int64]string // of each instance, by its offset
}

// ReadMixed has scanOf say to which scan each instance of a log belongs.
func ReadMixed(dir *datadir.Dir, id string, scanOf func(Version) string) (*Mixed, error) {
	info, err := os.Stat(dir.Path(File(id)))
	if err != nil {
		return nil, err
	}
	m := &Mixed{dir: dir, id: id, scans: map[int64]string{}}
	if m.records, err = readRecords(dir, id, info.Size()); err != nil {
		return nil, err
	}
	// Reading each header would take hours, and a feed that changes its patient changes the ID or repeats an instance.
	type run struct{ feed, patient string }
	known, seen := map[run]string{}, map[[2]string]bool{}
	for _, r := range m.records {
		if r.Event != stored {
			continue
		}
		at := run{r.Feed, r.PatientHash}
		if known[at] == "" || seen[[2]string{r.Feed, r.UID}] {
			known[at] = scanOf(Version{r.body, r.UIDs, r.Sender})
		}
		m.scans[r.body.Offset], seen[[2]string{r.Feed, r.UID}] = known[at], true
	}
	return m, nil
}

// Offsets lists where a scan's instances are.
func (m *Mixed) Offsets(scanID string) (offsets []int64) {
	for offset, id := range m.scans {
		if id == scanID {
			offsets = append(offsets, offset)
		}
	}
	return offsets
}

// foreign lists the records that are not a scan's.
func (m *Mixed) foreign(scanID string) map[int64]bool {
	feeds, foreign := map[string]bool{}, map[int64]bool{}
	for _, r := range m.records {
		feeds[r.Feed] = feeds[r.Feed] || m.scans[r.body.Offset] == scanID
	}
	for _, r := range m.records {
		foreign[r.start] = r.Event == stored && m.scans[r.body.Offset] != scanID || r.Event != moved && !feeds[r.Feed]
	}
	return foreign
}

// Contents is what Read gives for a scan after Write.
func (m *Mixed) Contents(scanID string, size int64) Contents {
	foreign := m.foreign(scanID)
	return replay(slices.DeleteFunc(slices.Clone(m.records), func(r record) bool {
		return foreign[r.start] || r.end() > size
	})).contents(scanID)
}

// Write gives a scan a log of its own. Blank records take the place of the others, so every offset stays as it was.
func (m *Mixed) Write(scanID string) error {
	log, err := os.Open(m.dir.Path(File(m.id)))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	foreign := m.foreign(scanID)
	return datadir.Write(m.dir.Path(File(scanID)), m.dir.Path(datadir.Work), func(w io.Writer) error {
		var end int64
		for _, r := range m.records {
			// Bytes that are no record may be anybody's.
			_, err := io.CopyN(w, datadir.Zeros{}, r.start-end)
			if end = r.end(); foreign[r.start] {
				err = errors.Join(err, writeBlank(w, r.start, end))
			} else if err == nil {
				_, err = io.Copy(w, io.NewSectionReader(log, r.start, end-r.start))
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func writeBlank(w io.Writer, start, end int64) error {
	blank := record{note: note{Event: moved}}
	head, err := blank.encode(start)
	if err != nil {
		return err
	}
	sum := datadir.NewCRC()
	blank.body.Size, _ = io.CopyN(sum, datadir.Zeros{}, end-start-int64(len(head))) // A hash cannot fail.
	blank.body.CRC = sum.Sum32()
	if head, err = blank.encode(start); err != nil {
		return err
	}
	if _, err := w.Write(head); err != nil {
		return err
	}
	_, err = io.CopyN(w, datadir.Zeros{}, blank.body.Size)
	return err
}
