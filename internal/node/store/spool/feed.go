package spool

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"unicode/utf8"

	"dentinel/internal/dicom"
	"dentinel/internal/identity"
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

// Feed adds the instances of one association, or of one import from a folder. It is not safe for concurrent use.
type Feed struct {
	Bytes int64 // of the instances that it has added

	spool  *Spool
	sender Sender
	id     string
	visits map[string]*visit // by scan
	routes map[route]*visit
	recent map[string]*visit // by SOP class
}

// A route is what decides an instance's scan.
type route struct {
	study, series string
	patient       identity.Identity
}

// A visit is a feed's state for one scan.
type visit struct {
	*series
	to      route
	since   int64
	brought map[string]bool // UIDs, copies included
	failed  bool
}

// Feed starts a feed, which the caller must close.
func (s *Spool) Feed(sender Sender) *Feed {
	return &Feed{
		spool: s, sender: sender, id: rand.Text()[:12],
		visits: map[string]*visit{}, routes: map[route]*visit{}, recent: map[string]*visit{},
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
	header, err := dicom.DecodeUntil(io.TeeReader(dataSet, staged), meta.TransferSyntax, dicom.SeriesInstanceUID)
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
	f.recent[n.Class] = v
	if _, err := io.Copy(staged, dataSet); err != nil {
		return err
	}
	if err := v.store(*n, staged); err != nil {
		return err
	}
	v.brought[n.UID] = true
	return nil
}

// identify completes a note from the start of a data set. The data set's UIDs take precedence over those in the meta
// information.
func (n *note) identify(header *dicom.Dataset) error {
	n.Study, n.Series = header.String(dicom.StudyInstanceUID), header.String(dicom.SeriesInstanceUID)
	n.UID, n.Class = cmp.Or(header.String(dicom.SOPInstanceUID), n.UID), cmp.Or(header.String(dicom.SOPClassUID), n.Class)
	for _, uid := range []string{n.Study, n.Series, n.UID, n.Class} {
		if uid == "" || len(uid) > maxUIDLength || !utf8.ValidString(uid) {
			return ErrIdentity
		}
	}
	return nil
}

// Scans lists the IDs of those that the feed has touched.
func (f *Feed) Scans() []string { return slices.Sorted(maps.Keys(f.visits)) }

func (f *Feed) visit(uids UIDs, patient identity.Identity) (*visit, error) {
	to := route{uids.Study, uids.Series, patient}
	if v, ok := f.routes[to]; ok {
		return v, nil
	}
	scan, err := f.spool.enter(uids, patient, func(id string) bool { return f.visits[id] != nil })
	if err != nil {
		return nil, err
	}
	if v, ok := f.visits[scan.id]; ok {
		f.routes[to] = v
		return v, nil
	}
	v := &visit{series: scan, to: to, brought: map[string]bool{}}
	f.visits[scan.id], f.routes[to] = v, v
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
		if err := v.locked(func() error { return f.end(v, inGoodOrder) }); err != nil {
			errs = append(errs, fmt.Errorf("series %s: %w", v.id, err))
		}
	}
	f.spool.leave(left)
	return errors.Join(errs...)
}

// end records that a visit ended in good order, if it did and the log does not imply that.
func (f *Feed) end(v *visit, inGoodOrder bool) error {
	if !inGoodOrder || v.failed || f.divided(v) {
		delete(v.offered, f.sender.Name)
		return nil
	}
	if len(v.state.unended) == 0 && v.state.holeUntil == 0 {
		return nil
	}
	// A sender with an association for each instance makes up for an interruption over many feeds.
	if v.offered == nil {
		v.offered = map[string]map[string]bool{}
	}
	maps.Copy(v.brought, v.offered[f.sender.Name])
	v.offered[f.sender.Name] = v.brought
	r := record{note: f.note(released)}
	r.Since, r.Sent = v.since, len(v.brought)
	return v.append(r, nil)
}

// divided reports whether the feed brought instances of a visit's series under another patient alone.
func (f *Feed) divided(v *visit) bool {
	for _, other := range f.visits {
		if other.to.study != v.to.study || other.to.series != v.to.series {
			continue
		}
		for uid := range other.brought {
			if _, held := v.state.place[uid]; !held {
				return true
			}
		}
	}
	return false
}
