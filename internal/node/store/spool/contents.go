package spool

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/volume"
)

// maxVersions bounds how often the content under one UID may change. It ends a routing loop
// in which a peer alters each instance and sends it back under the scanner's own title.
const maxVersions = 8

// UIDs are those of an instance, as they were sent.
type UIDs struct {
	Study  string `json:"study,omitempty"`
	Series string `json:"series,omitempty"`
	UID    string `json:"instance,omitempty"`
	Class  string `json:"class,omitempty"`
}

// Instance is the version of a stored instance that counts.
type Instance struct {
	UIDs
	datadir.Extent
	Sender string
	digest string
	place  *volume.Place
}

// Contents is what a series' log says, up to some size.
type Contents struct {
	ID        string
	Size      int64
	Instances []Instance // in order of first arrival
	// Interrupted is set if a sender broke off or an instance could not be stored, and nothing since has made up for it.
	Interrupted bool
	// ShadowUntil is where the last instance ends that came from a sender in shadow mode.
	ShadowUntil int64
	// Copy is the last version of an instance that was stored and does not count, if there is one.
	Copy Instance
	// Reused holds the UIDs under which a sender has brought more than a destination can be given.
	Reused map[string]bool
}

// Key is a hash of the instances' UIDs and content, whatever their order.
func (c Contents) Key() string {
	lines := make([]string, len(c.Instances))
	for i, instance := range c.Instances {
		lines[i] = fmt.Sprintf("%q %s\n", instance.UID, instance.digest)
	}
	slices.Sort(lines)
	sum := sha256.New()
	for _, line := range lines {
		sum.Write([]byte(line))
	}
	return hex.EncodeToString(sum.Sum(nil))
}

// Sources locates the instances for an analysis, which reads them where they lie.
func (c Contents) Sources(dir *datadir.Dir) []volume.Source {
	sources := make([]volume.Source, len(c.Instances))
	for i, instance := range c.Instances {
		sources[i] = volume.Source{Path: dir.Path(instance.File), Offset: instance.Offset, Size: instance.Size}
	}
	return sources
}

// Header reads a stored instance's attributes, or returns nil.
func Header(dir *datadir.Dir, e datadir.Extent, charset string) *dicom.Dataset {
	source := volume.Source{Path: dir.Path(e.File), Offset: e.Offset, Size: e.Size}
	return volume.FirstHeader([]volume.Source{source}, volume.Options{Charset: charset})
}

// File is a series' log, relative to the data folder.
func File(id string) string { return filepath.Join(datadir.Spool, id+logSuffix) }

// Read returns the contents of a series as they were when its log had some size.
func Read(dir *datadir.Dir, id string, size int64) (Contents, error) {
	records, err := readRecords(dir, id, size)
	return replay(records).contents(id), err
}

// Verify returns datadir.ErrDamaged unless the log, up to some size, still holds the instances that had a key.
func Verify(ctx context.Context, dir *datadir.Dir, id string, size int64, key string) error {
	contents, err := Read(dir, id, size)
	if err == nil && contents.Key() != key {
		return fmt.Errorf("%w in %s", datadir.ErrDamaged, File(id))
	}
	for _, instance := range contents.Instances {
		if err := cmp.Or(ctx.Err(), dir.Verify(instance.Extent)); err != nil {
			return err
		}
	}
	return err
}

func readRecords(dir *datadir.Dir, id string, size int64) ([]record, error) {
	file, err := os.Open(dir.Path(File(id)))
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	records, err := scan(io.NewSectionReader(file, 0, size))
	for i := range records {
		records[i].body.File = File(id)
	}
	return records, err
}

// logState is the state that a log's records add up to.
type logState struct {
	size        int64
	holeUntil   int64 // where the last bytes end that are no record, unless all has been sent again since
	shadowUntil int64
	copy        Instance
	first, last time.Time // when an instance arrived
	instances   []Instance
	byUID       map[string][]int // indices of instances; a UID has one, unless a sender has given it to several slices
	versions    [][]record       // of each instance, also those that do not count
	reused      map[string]bool
	missing     map[string]bool     // UIDs that were offered and never stored
	unended     map[string]Instance // the last instance of each unreleased feed
}

func replay(records []record) *logState {
	l := &logState{
		byUID: map[string][]int{}, reused: map[string]bool{},
		missing: map[string]bool{}, unended: map[string]Instance{},
	}
	for _, r := range records {
		l.apply(r)
	}
	return l
}

func (l *logState) apply(r record) {
	if l.size = r.end(); r.afterHole {
		l.holeUntil = r.start
	}
	switch r.Event {
	case stored:
		l.store(r)
	case lost:
		l.missing[r.UID] = true
	case restarted:
		l.cutOff()
	case released:
		// An interruption no longer counts once its sender has added instances, or has sent them all again.
		_, broughtMore := l.unended[r.Feed]
		delete(l.unended, r.Feed)
		whole := r.Sent >= len(l.instances)
		if whole && r.Since > l.holeUntil {
			l.holeUntil = 0
		}
		if broughtMore || whole {
			maps.DeleteFunc(l.unended, func(_ string, last Instance) bool {
				return last.Sender == r.Sender && last.Offset < r.Since
			})
		}
	}
}

// find returns the index of the instance of which a note tells, or the next free one.
func (l *logState) find(n note) int {
	same := l.byUID[n.UID]
	for _, i := range same {
		if volume.SameSlice(l.instances[i].place, n.Place, len(l.byUID) == 1) {
			return i
		}
	}
	if same != nil && l.instances[same[0]].Sender != n.Sender {
		return same[0]
	}
	return len(l.instances)
}

// store lets only the first sender of a UID change its content. What others send under that UID is a copy that a PACS
// has forwarded, often with attributes added.
func (l *logState) store(r record) {
	l.first, l.last = cmp.Or(l.first, r.Time), r.Time
	delete(l.missing, r.UID)
	i, instance := l.find(r.note), Instance{r.UIDs, r.body, r.Sender, r.Digest, r.Place}
	if i == len(l.instances) {
		l.instances, l.versions, l.byUID[r.UID] = append(l.instances, instance), append(l.versions, nil),
			append(l.byUID[r.UID], i)
	}
	l.versions[i] = append(l.versions[i], r)
	own, tooOften := l.instances[i].Sender == r.Sender, len(l.versions[i]) > maxVersions
	if own && tooOften || len(l.byUID[r.UID]) > 1 {
		l.reused[r.UID] = true
	}
	if !own || tooOften {
		l.copy = instance
		return
	}
	l.instances[i] = instance
	if l.unended[r.Feed] = instance; r.Shadow {
		l.shadowUntil = r.end()
	}
}

// cutOff counts the sender of the last instance as interrupted.
func (l *logState) cutOff() {
	if len(l.instances) > 0 {
		l.unended[restarted] = l.instances[len(l.instances)-1]
	}
}

// duplicate finds a stored copy of an instance, which then need not be stored again.
func (l *logState) duplicate(i int, n note) (datadir.Extent, bool) {
	if current := l.instances[i]; current.Sender == n.Sender {
		return current.Extent, current.digest == n.Digest
	}
	for _, r := range l.versions[i] {
		if r.Digest == n.Digest {
			return r.body, true
		}
	}
	return datadir.Extent{}, false
}

func (l *logState) interrupted() bool {
	return l.holeUntil > 0 || len(l.unended) > 0 || len(l.missing) > 0
}

func (l *logState) contents(id string) Contents {
	return Contents{id, l.size, slices.Clone(l.instances), l.interrupted(), l.shadowUntil, l.copy, maps.Clone(l.reused)}
}
