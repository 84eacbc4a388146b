package spool

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"dentinel/internal/dicom"
)

const maxUIDLength = 256

// Why an instance cannot be filed.
var (
	ErrUnreadable = errors.New("the data set cannot be read")
	ErrIdentity   = errors.New("a study, series, instance or class UID is missing or is no text")
)

// Feed adds the instances of one association, or of one import from a folder. It is not safe for concurrent use.
type Feed struct {
	Bytes int64 // of the instances that it has added

	spool  *Spool
	sender string
	id     string
	visits map[string]*visit // by series
	recent map[string]*visit // by SOP class
}

// A visit is a feed's state for one series.
type visit struct {
	*series
	since   int64
	offered map[string]bool
	failed  bool
}

// Feed starts a feed, which the caller must close.
func (s *Spool) Feed(sender string) *Feed {
	return &Feed{spool: s, sender: sender, id: rand.Text()[:12], visits: map[string]*visit{}, recent: map[string]*visit{}}
}

// Add stores a data set with its meta information, and returns nil only once it is on disk.
// An instance that is there already is not stored twice.
func (f *Feed) Add(meta dicom.Meta, dataSet io.Reader) error {
	staged := newStage(f.spool.dir)
	defer staged.close()
	n := f.note(stored)
	n.UID, n.Class = meta.SOPInstanceUID, meta.SOPClassUID
	err := f.add(staged, &n, meta, dataSet)
	if err != nil {
		f.recordLost(n.Class, n.UID)
		return err
	}
	f.Bytes += staged.size
	return nil
}

func (f *Feed) add(staged *stage, n *note, meta dicom.Meta, dataSet io.Reader) error {
	if err := dicom.WriteMeta(staged, meta); err != nil {
		return err
	}
	staged.metaSize = staged.size
	if err := n.identify(io.TeeReader(dataSet, staged), meta.TransferSyntax); err != nil {
		return err
	}
	// From here on the series counts as being fed, however long the pixels take.
	v, err := f.visit(n.ID())
	if err != nil {
		return err
	}
	f.recent[n.Class] = v
	if _, err := io.Copy(staged, dataSet); err != nil {
		return err
	}
	if err := v.store(*n, staged); err != nil {
		return err
	}
	v.offered[n.UID] = true
	return nil
}

// identify completes a note from the start of a data set. The data set's UIDs take precedence over those in the meta
// information.
func (n *note) identify(dataSet io.Reader, syntax string) error {
	header, err := dicom.DecodeUntil(dataSet, syntax, dicom.SeriesInstanceUID)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	n.Study, n.Series = header.String(dicom.StudyInstanceUID), header.String(dicom.SeriesInstanceUID)
	n.UID, n.Class = cmp.Or(header.String(dicom.SOPInstanceUID), n.UID), cmp.Or(header.String(dicom.SOPClassUID), n.Class)
	for _, uid := range []string{n.Study, n.Series, n.UID, n.Class} {
		if uid == "" || len(uid) > maxUIDLength || !utf8.ValidString(uid) {
			return ErrIdentity
		}
	}
	patient := sha256.Sum256([]byte(header.String(dicom.PatientID)))
	n.Patient = hex.EncodeToString(patient[:8])
	return nil
}

// Series lists the IDs of the series that the feed has touched.
func (f *Feed) Series() []string { return slices.Sorted(maps.Keys(f.visits)) }

func (f *Feed) visit(id string) (*visit, error) {
	if v, ok := f.visits[id]; ok {
		return v, nil
	}
	v := &visit{series: f.spool.enter(id), offered: map[string]bool{}}
	f.visits[id] = v
	return v, v.locked(func() error {
		v.since = v.state.size
		return nil
	})
}

func (f *Feed) note(event string) note { return note{Event: event, Sender: f.sender, Feed: f.id} }

// recordLost notes that an instance could not be stored. The series that this feed last
// sent that class for counts as interrupted until the instance arrives after all.
func (f *Feed) recordLost(class, uid string) {
	v, ok := f.recent[class]
	if !ok {
		return
	}
	r := record{note: f.note(lost)}
	r.UID = uid[:min(len(uid), maxUIDLength)]
	err := v.locked(func() error {
		if _, held := v.state.place[r.UID]; held || v.state.missing[r.UID] {
			return nil
		}
		return v.append(r, nil)
	})
	if err != nil {
		v.failed = true // With no release on record, the series is interrupted all the same.
	}
}

// Close ends the feed. Unless it ended in good order, each series that it added to counts as interrupted.
func (f *Feed) Close(inGoodOrder bool) error {
	var errs []error
	var left []*series
	for _, v := range f.visits {
		left = append(left, v.series)
		if !inGoodOrder || v.failed {
			continue
		}
		r := record{note: f.note(released)}
		r.Since, r.Sent = v.since, len(v.offered)
		err := v.locked(func() error {
			if len(v.state.unended) == 0 {
				return nil
			}
			return v.append(r, nil)
		})
		if err != nil {
			errs = append(errs, fmt.Errorf("series %s: %w", v.id, err))
		}
	}
	f.spool.leave(left)
	return errors.Join(errs...)
}
