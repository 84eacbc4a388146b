package spool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/identity"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
)

func newDir(t *testing.T, reserve int64) *datadir.Dir {
	dir := must.Get(datadir.Open(t.TempDir(), reserve))
	t.Cleanup(func() { _ = dir.Close() })
	return dir
}

// restart opens the spool as a node does that has settled nothing.
func restart(dir *datadir.Dir) *Spool {
	return must.Get(Open(context.Background(), dir, nothingSettled{}, new(conf.Settings)))
}

type nothingSettled struct{}

func (nothingSettled) SettledSize(context.Context, string) (int64, error) { return 0, nil }

func (nothingSettled) KnownScans(context.Context, string, string) ([]lifecycle.Known, error) {
	return nil, nil
}

var seriesID = lifecycle.ScanID("1.2", "1.2.3", identity.Identity{}, nil)

// slice returns an instance whose pixels are the content and the number.
func slice(content string, n int) (dicom.Meta, *bytes.Buffer) {
	meta := dicom.Meta{
		SOPClassUID: dicom.CTImageStorage, SOPInstanceUID: fmt.Sprint("1.2.3.", n),
		TransferSyntax: dicom.ExplicitVRLittleEndian,
	}
	ds := dicom.New().Set(dicom.StudyInstanceUID, "1.2").Set(dicom.SeriesInstanceUID, "1.2.3").
		SetBytes(dicom.PixelData, fmt.Appendf(nil, "%s%02d", content, n))
	encoded := new(bytes.Buffer)
	must.Get(0, dicom.Encode(encoded, ds, meta.TransferSyntax))
	return meta, encoded
}

func add(t *testing.T, f *Feed, content string, numbers ...int) {
	t.Helper()
	for _, n := range numbers {
		if err := f.Add(slice(content, n)); err != nil {
			t.Error(err)
		}
	}
}

func send(t *testing.T, s *Spool, sender string, release bool, content string, numbers ...int) {
	t.Helper()
	f := s.Feed(Sender{Name: sender})
	add(t, f, content, numbers...)
	if err := f.Close(release); err != nil {
		t.Error(err)
	}
}

func only(t *testing.T, s *Spool) Contents {
	t.Helper()
	idle := s.Idle()
	if len(idle) != 1 {
		t.Fatalf("%d idle series, want 1", len(idle))
	}
	c, err := idle[0].Contents()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func reread(dir *datadir.Dir) Contents {
	return must.Get(Read(dir, seriesID, must.Get(os.Stat(dir.Path(File(seriesID)))).Size()))
}

func bodies(dir *datadir.Dir, c Contents) (texts []string) {
	for _, instance := range c.Instances {
		section := must.Get(dir.Open(instance.Extent))
		texts = append(texts, string(must.Get(dicom.Read(section)).Bytes(dicom.PixelData)))
		_ = section.Close()
	}
	return texts
}

func TestAddReturnsOnlyAfterItsBytesAreSynced(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	log := dir.Path(File(seriesID))
	var synced []string
	var onDisk []byte
	s.sync = func(path string) error {
		synced = append(synced, path)
		onDisk = must.Get(os.ReadFile(log))
		return nil
	}
	f := s.Feed(Sender{Name: "CBCT"})
	for n := range 3 {
		add(t, f, "pixels", n)
		if !bytes.HasSuffix(onDisk, fmt.Append(nil, "pixels0", n)) {
			t.Fatalf("instance %d was acknowledged before it was synced", n)
		}
	}
	if want := []string{log, dir.Path(datadir.Spool), log, log}; !slices.Equal(synced, want) {
		t.Errorf("synced %q, want %q", synced, want)
	}

	s.sync = func(string) error { return io.ErrShortWrite }
	if err := f.Add(slice("pixels", 3)); !errors.Is(err, io.ErrShortWrite) {
		t.Errorf("a failed sync gave %v", err)
	}
	s.sync = datadir.Sync
	_ = f.Close(true)
	if c := only(t, restart(dir)); len(c.Instances) != 3 || !c.Interrupted {
		t.Errorf("after a failed sync: %d instances, interrupted %v", len(c.Instances), c.Interrupted)
	}
}

func TestATornTailCostsOnlyTheUnfinishedRecord(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	send(t, s, "CBCT", false, "pixels", 0, 1)
	first := only(t, s).Instances[0]
	path := dir.Path(first.File)
	whole := must.Get(os.ReadFile(path))
	for cut := int(first.Offset + first.Size); cut < len(whole); cut += 17 {
		// A kill shortens the file; a power cut may also leave its length, with zeros.
		for _, torn := range [][]byte{whole[:cut], slices.Concat(whole[:cut], make([]byte, len(whole)-cut))} {
			must.Get(0, os.WriteFile(path, torn, 0o600))
			s := restart(dir)
			s.sync = func(string) error { return nil }
			send(t, s, "CBCT", true, "pixels", 2)
			c := must.Get(Read(dir, seriesID, must.Get(os.Stat(path)).Size()))
			if got := bodies(dir, c); !slices.Equal(got, []string{"pixels00", "pixels02"}) || c.Interrupted {
				t.Fatalf("cut at %d: %q, interrupted %v", cut, got, c.Interrupted)
			}
		}
	}
}

func TestDamageInTheMiddleHidesNothingAfterIt(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	send(t, s, "CBCT", true, "pixels", 0, 1, 2, 3)
	before := only(t, s).Instances
	path := dir.Path(before[0].File)
	text := must.Get(os.ReadFile(path))
	text[before[1].Offset-5]++
	text[before[2].Offset+1]++
	must.Get(0, os.WriteFile(path, text, 0o600))

	s = restart(dir)
	c := only(t, s)
	if len(c.Instances) != 3 || !c.Interrupted || !errors.Is(dir.Verify(c.Instances[1].Extent), datadir.ErrDamaged) {
		t.Fatalf("damage went unseen: %+v", c)
	}
	send(t, s, "CBCT", true, "pixels", 0, 1, 2, 3)
	if got := bodies(dir, only(t, s)); !slices.Equal(got, []string{"pixels00", "pixels02", "pixels03", "pixels01"}) {
		t.Errorf("a resend did not fix it: %q", got)
	}
	if only(t, s).Interrupted || reread(dir).Interrupted {
		t.Error("a whole resend left the series in doubt")
	}
}

func TestWhatChangesTheKey(t *testing.T) {
	s := restart(newDir(t, 0))
	send(t, s, "CBCT", true, "pixels", 0, 1, 2)
	first := only(t, s)

	send(t, s, "CBCT", true, "pixels", 2, 1, 0)
	send(t, s, "PACS", false, "pixels", 0, 1)
	if c := only(t, s); c.Size != first.Size || c.Interrupted {
		t.Errorf("identical resends changed the log: %+v", c)
	}
	send(t, s, "PACS", true, "stamped", 0, 1, 2)
	if c := only(t, s); c.Key() != first.Key() || c.Size == first.Size {
		t.Error("another sender's altered copy must be stored, and not count")
	}
	send(t, s, "CBCT", true, "fixed", 1)
	if only(t, s).Key() == first.Key() {
		t.Error("changed content kept the key")
	}
	send(t, s, "CBCT", true, "pixels", 1)
	if only(t, s).Key() != first.Key() {
		t.Error("the first content did not give the first key")
	}

	other := restart(newDir(t, 0))
	send(t, other, "CBCT", true, "pixels", 2, 0, 1)
	if only(t, other).Key() != first.Key() {
		t.Error("the key depends on the order of arrival")
	}
	keys := map[string]bool{}
	for round := range 2 * maxVersions {
		send(t, other, "CBCT", true, fmt.Sprint("round ", round), 0)
		keys[only(t, other).Key()] = true
	}
	if len(keys) != maxVersions-1 {
		t.Errorf("a loop made %d new keys", len(keys))
	}
}

func TestInterruption(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	expect := func(step string, want bool) {
		t.Helper()
		if only(t, s).Interrupted != want || reread(dir).Interrupted != want {
			t.Fatalf("%s: interrupted should be %v, also on disk", step, want)
		}
	}
	send(t, s, "CBCT", false, "pixels", 0, 1)
	expect("abort", true)
	send(t, s, "CBCT", true, "pixels", 0)
	expect("one slice again", true)
	send(t, s, "PACS", true, "pixels", 0, 1)
	expect("the same half by another route", true)
	send(t, s, "CBCT", true, "pixels", 0, 1)
	expect("all slices again", false)

	a, b := s.Feed(Sender{Name: "CBCT"}), s.Feed(Sender{Name: "CBCT"})
	add(t, b, "pixels", 2)
	add(t, a, "pixels", 3)
	_ = a.Close(false)
	if len(s.Idle()) != 0 {
		t.Fatal("a series with an open feed is idle")
	}
	_ = b.Close(true)
	expect("abort beside a release", true)
	send(t, s, "CBCT", true, "pixels", 4)
	expect("the rest", false)

	f := s.Feed(Sender{Name: "CBCT"})
	meta, data := slice(strings.Repeat("pixels", 9000), 5)
	if err := f.Add(meta, io.MultiReader(io.LimitReader(data, 20000), iotest.ErrReader(io.ErrUnexpectedEOF))); err == nil {
		t.Fatal("half an instance was stored")
	}
	_ = f.Close(true)
	send(t, s, "CBCT", true, "pixels", 6)
	expect("a lost instance", true)
	send(t, s, "CBCT", true, "pixels", 5)
	expect("the lost instance again", false)
}

func TestARestartInterruptsOnlyASenderThatComesInPieces(t *testing.T) {
	dir := newDir(t, 0)
	send(t, restart(dir), "CBCT", true, "pixels", 0, 1, 2)
	if only(t, restart(dir)).Interrupted {
		t.Fatal("a series that came in one association is in doubt")
	}

	dir = newDir(t, 0)
	oneByOne := func(s *Spool, numbers ...int) bool {
		for _, n := range numbers {
			send(t, s, "CBCT", true, "pixels", n)
		}
		return only(t, s).Interrupted
	}
	if oneByOne(restart(dir), 0, 1, 2) || !oneByOne(restart(dir)) {
		t.Fatal("want a doubt after the restart, and none before")
	}
	if s := restart(dir); !oneByOne(s, 0, 1) || oneByOne(s, 2) || oneByOne(restart(dir)) {
		t.Error("want the doubt to end with the last slice of a resend, for good")
	}
	if oneByOne(restart(dir), 3, 4) || !oneByOne(restart(dir)) || oneByOne(restart(dir), 5) {
		t.Error("want a second doubt, which ends when the sender goes on")
	}
}

func TestAStalledSenderStarvesNoOther(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	large := strings.Repeat("012345", largeBuffer/2)
	meta, data := slice(large, 99)
	reader, writer := io.Pipe()
	stalled := make(chan error)
	go func() {
		f := s.Feed(Sender{Name: "CBCT"})
		stalled <- errors.Join(f.Add(meta, reader), f.Close(true))
	}()
	must.Get(data.WriteTo(writer))

	var others sync.WaitGroup
	for n := range 8 {
		others.Go(func() { send(t, s, "CBCT", true, "pixels", n, n+1, n+2) })
	}
	others.Wait()
	_ = writer.Close()
	if err := <-stalled; err != nil {
		t.Fatal(err)
	}
	c := reread(dir)
	if got := bodies(dir, c); len(got) != 11 || got[10] != large+"99" || c.Interrupted {
		t.Fatalf("%d instances, interrupted %v", len(got), c.Interrupted)
	}
	for _, instance := range c.Instances {
		must.Get(0, dir.Verify(instance.Extent))
	}
}

func TestRefusals(t *testing.T) {
	f := restart(newDir(t, math.MaxInt64)).Feed(Sender{Name: "CBCT"})
	if err := f.Add(slice("pixels", 0)); !errors.Is(err, datadir.ErrFull) {
		t.Errorf("inside the reserve: %v", err)
	}
	meta, data := slice("pixels", 0)
	if err := f.Add(meta, bytes.NewReader(data.Bytes()[:12])); !errors.Is(err, ErrIdentity) {
		t.Errorf("without a series: %v", err)
	}
	if err := f.Add(meta, bytes.NewReader(data.Bytes()[:10])); !errors.Is(err, ErrUnreadable) {
		t.Errorf("cut within a value: %v", err)
	}
}

func TestSettlingYieldsToANewFeed(t *testing.T) {
	s := restart(newDir(t, 0))
	send(t, s, "CBCT", true, "pixels", 0)
	stale := s.Idle()[0]
	send(t, s, "CBCT", true, "pixels", 1)
	if stale.Unchanged() {
		t.Error("the new feed went unseen")
	}
	stale.Settle()
	s.Idle()[0].Settle()
	if len(s.Idle()) != 0 {
		t.Error("a settled series is still idle")
	}
}

func FuzzScan(f *testing.F) {
	first := must.Get(record{note: note{Event: stored, UIDs: UIDs{UID: "1"}}, body: datadir.Extent{Size: 2}}.encode(0))
	first = append(first, "ab"...)
	f.Add(append(first, must.Get(record{note: note{Event: released}}.encode(int64(len(first))))...))
	f.Fuzz(func(t *testing.T, log []byte) {
		records, err := scan(io.NewSectionReader(bytes.NewReader(log), 0, int64(len(log))))
		if size := replay(records).size; err != nil || size > int64(len(log)) {
			t.Fatalf("records up to byte %d of %d: %v", size, len(log), err)
		}
	})
}
