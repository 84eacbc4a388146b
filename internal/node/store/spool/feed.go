package spool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/volume"
)

const maxUIDLength = 256

// maxPatients bounds the scans of one series. An anonymiser that gives each file its own patient ID would otherwise
// make a scan of each slice, and a conflict of each pair.
const maxPatients = 8

// Why an instance cannot be filed.
var (
	ErrUnreadable = errors.New("the data set cannot be read")
	ErrIdentity   = errors.New("a study, series, instance or class UID is missing or is no text")

	ErrTooManyPatients = fmt.Errorf("the series has come under %d other patients already", maxPatients)
)

// Sender is a modality or a folder, with its settings at the start of a feed.
type Sender struct {
	Name    string
	Shadow  bool
	Charset string
}

// Feed adds the instances of one association, or of one import from a folder. One goroutine at a time may use it.
type Feed struct {
	Bytes int64 // of the instances that it has added
	// Ended, if it is set before the first Add, is told of each scan when the feed is done with it.
	Ended func(scanID string)

	spool       *Spool
	sender      Sender
	id          string
	association bool

	mu        sync.Mutex         // is never held while the sender is waited for
	transfers map[UIDs]*transfer // by study and series
	current   *transfer
	recent    map[string]*visit // by SOP class
}

// A visit is a feed's state for one scan.
type visit struct {
	*series
	since   int64
	brought map[int]string // the UIDs, copies included, by their index in the scan
	failed  bool
}

// Feed starts a feed that holds its series open until the caller closes it.
func (s *Spool) Feed(sender Sender) *Feed {
	return &Feed{
		spool: s, sender: sender, id: rand.Text()[:12], transfers: map[UIDs]*transfer{}, recent: map[string]*visit{},
	}
}

// Add stores a data set with its meta information, and returns nil only once it is on disk.
// An instance that is there already is not stored twice.
func (f *Feed) Add(meta dicom.Meta, dataSet io.Reader) error {
	staged := newStage(f.spool.dir)
	defer staged.close()
	n := f.note(stored)
	n.UID, n.Class, n.Shadow = meta.SOPInstanceUID, meta.SOPClassUID, f.sender.Shadow
	err := f.add(staged, &n, meta, dataSet)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil && f.current.busy {
		f.current.busy, f.current.since = false, time.Now()
	}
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
	header, err := dicom.DecodeUntil(io.TeeReader(dataSet, staged), meta.TransferSyntax, dicom.ImagePositionPatient)
	if err != nil {
		return fmt.Errorf("%w: %w", ErrUnreadable, err)
	}
	if err := cmp.Or(header.AssumeCharset(f.sender.Charset), n.identify(header)); err != nil {
		return err
	}
	// From here on the series counts as being fed, however long the pixels take.
	v, err := f.visit(n.UIDs, identity.Of(header))
	if err != nil {
		return err
	}
	if _, err := io.Copy(staged, dataSet); err != nil {
		return err
	}
	i, err := v.store(*n, staged)
	if err != nil {
		return err
	}
	v.brought[i] = n.UID
	return nil
}

// identify completes a note from the start of a data set. The data set's UIDs take precedence over those in the meta
// information.
func (n *note) identify(header *dicom.Dataset) error {
	n.Study, n.Series = header.String(dicom.StudyInstanceUID), header.String(dicom.SeriesInstanceUID)
	n.UID, n.Class = cmp.Or(header.String(dicom.SOPInstanceUID), n.UID), cmp.Or(header.String(dicom.SOPClassUID), n.Class)
	n.Place = volume.PlaceOf(header)
	for _, uid := range []string{n.Study, n.Series, n.UID, n.Class} {
		if uid == "" || len(uid) > maxUIDLength || !utf8.ValidString(uid) {
			return ErrIdentity
		}
	}
	return nil
}

// visit marks the transfer of an instance's series as busy, and returns its patient's part in that.
func (f *Feed) visit(uids UIDs, patient identity.Identity) (*visit, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	t := f.turnTo(UIDs{Study: uids.Study, Series: uids.Series})
	v, err := t.routes[patient], error(nil)
	if v == nil {
		v, err = f.route(t, uids, patient)
	}
	if v != nil {
		f.recent[uids.Class] = v
	}
	return v, err
}

func (f *Feed) route(t *transfer, uids UIDs, patient identity.Identity) (*visit, error) {
	scan, err := f.spool.enter(uids, patient, func(id string) bool { return t.visits[id] != nil })
	if err != nil {
		return nil, err
	}
	if v, ok := t.visits[scan.id]; ok {
		t.routes[patient] = v
		return v, nil
	}
	v := &visit{series: scan, brought: map[int]string{}}
	t.visits[scan.id], t.routes[patient] = v, v
	return v, v.locked(func() error {
		v.since = v.state.size
		return nil
	})
}

func (f *Feed) note(event string) note { return note{Event: event, Sender: f.sender.Name, Feed: f.id} }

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
		if held := len(v.state.byUID[r.UID]); held > 0 || v.state.missing[r.UID] {
			v.failed = v.failed || held > 1 // Which of the instances with that UID is lost cannot be told.
			return nil
		}
		return v.append(r, nil)
	})
	if err != nil {
		v.failed = true // With no release on record, the series is interrupted all the same.
	}
}
