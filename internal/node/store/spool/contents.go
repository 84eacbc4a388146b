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

	"dentinel/internal/node/store/datadir"
	"dentinel/internal/volume"
)

// maxVersions bounds how often the content under one UID may change. It ends a routing loop
// in which a peer alters each instance and sends it back under the scanner's own title.
const maxVersions = 8

// Identity holds the UIDs of an instance, as they were sent.
type Identity struct {
	Study  string `json:"study,omitempty"`
	Series string `json:"series,omitempty"`
	UID    string `json:"instance,omitempty"`
	Class  string `json:"class,omitempty"`
}

// ID names the series in files, messages and logs, where a UID must not stand.
func (i Identity) ID() string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q", i.Study, i.Series))
	return hex.EncodeToString(sum[:12])
}

// Instance is the version of a stored instance that counts.
type Instance struct {
	Identity
	datadir.Extent
	Sender          string
	digest, patient string
}

// Contents is what a series' log says, up to some size.
type Contents struct {
	ID        string
	Size      int64
	Instances []Instance // in order of first arrival
	// Interrupted is set if a sender broke off or an instance could not be stored, and nothing since has made up for it.
	Interrupted bool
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

// File is a series' log, relative to the data folder.
func File(id string) string { return filepath.Join(datadir.Spool, id+logSuffix) }

// Read returns the contents of a series as they were when its log had some size.
func Read(dir *datadir.Dir, id string, size int64) (Contents, error) {
	records, holes, err := readRecords(dir, id, size)
	if err != nil {
		return Contents{}, err
	}
	return replay(records, holes).contents(id), nil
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

func readRecords(dir *datadir.Dir, id string, size int64) ([]record, bool, error) {
	file, err := os.Open(dir.Path(File(id)))
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = file.Close() }()
	records, holes, err := scan(io.NewSectionReader(file, 0, size))
	for i := range records {
		records[i].body.File = File(id)
	}
	return records, holes, err
}

// logState is the state that a log's records add up to.
type logState struct {
	size        int64
	holes       bool
	first, last time.Time // when an instance arrived
	instances   []Instance
	place       map[string]int      // of each UID in instances
	versions    map[string][]record // of each UID, also those that do not count
	missing     map[string]bool     // UIDs that were offered and never stored
	unended     map[string]Instance // the last instance of each unreleased feed
}

func replay(records []record, holes bool) *logState {
	l := &logState{
		holes: holes, place: map[string]int{}, versions: map[string][]record{},
		missing: map[string]bool{}, unended: map[string]Instance{},
	}
	for _, r := range records {
		l.apply(r)
	}
	return l
}

func (l *logState) apply(r record) {
	l.size = r.end()
	switch r.Event {
	case stored:
		l.store(r)
	case lost:
		l.missing[r.UID] = true
	case released:
		// An interruption no longer counts once its sender has added instances, or has sent them all again.
		_, broughtMore := l.unended[r.Feed]
		delete(l.unended, r.Feed)
		if broughtMore || r.Sent >= len(l.instances) {
			maps.DeleteFunc(l.unended, func(_ string, last Instance) bool {
				return last.Sender == r.Sender && last.Offset < r.Since
			})
		}
	}
}

// store lets only the first sender of a UID change its content. What others send under that UID is a copy that a PACS
// has forwarded, often with attributes added. A copy that names another patient still counts, so that the conflict is
// noticed.
func (l *logState) store(r record) {
	l.first, l.last = cmp.Or(l.first, r.Time), r.Time
	l.versions[r.UID] = append(l.versions[r.UID], r)
	delete(l.missing, r.UID)
	instance := Instance{r.Identity, r.body, r.Sender, r.Digest, r.Patient}
	switch i, held := l.place[r.UID]; {
	case !held:
		l.place[r.UID] = len(l.instances)
		l.instances = append(l.instances, instance)
	case (l.instances[i].Sender == r.Sender || l.instances[i].patient != r.Patient) &&
		len(l.versions[r.UID]) <= maxVersions:
		l.instances[i] = instance
	default:
		return
	}
	l.unended[r.Feed] = instance
}

// duplicate finds a stored copy of an instance, which then need not be stored again.
func (l *logState) duplicate(n note) (datadir.Extent, bool) {
	i, held := l.place[n.UID]
	if !held {
		return datadir.Extent{}, false
	}
	if current := l.instances[i]; current.Sender == n.Sender {
		return current.Extent, current.digest == n.Digest
	}
	for _, r := range l.versions[n.UID] {
		if r.Digest == n.Digest {
			return r.body, true
		}
	}
	return datadir.Extent{}, false
}

func (l *logState) interrupted() bool { return l.holes || len(l.unended) > 0 || len(l.missing) > 0 }

func (l *logState) contents(id string) Contents {
	return Contents{id, l.size, slices.Clone(l.instances), l.interrupted()}
}
