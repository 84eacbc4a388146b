package spool

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/codec"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
)

func addImage(f *Feed, image *dicom.Dataset, syntax string) {
	var encoded bytes.Buffer
	must.Get(0, dicom.Encode(&encoded, image, syntax))
	must.Get(0, f.Add(dicom.Meta{
		SOPClassUID: dicom.CTImageStorage, SOPInstanceUID: image.String(dicom.SOPInstanceUID), TransferSyntax: syntax,
	}, &encoded))
}

// images gives a series whose UIDs follow from the seed, and whose pixels follow from the exposure. Exposure 0 is
// blank.
func images(seed string, exposure uint64) (all []*dicom.Dataset) {
	grid := volume.Aligned([3]int{8, 8, 6}, r3.Vec{}, 1)
	v, random := &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}, rand.New(rand.NewPCG(exposure, 0))
	for i := range v.Voxels {
		v.Voxels[i] = int16(random.IntN(1000) * min(int(exposure), 1))
	}
	for k := range 6 {
		image, _ := volume.SliceImage(v, k, volume.SeriesOptions{Seed: seed, PatientID: seed})
		all = append(all, image)
	}
	return all
}

func TestPixelsDependOnTheExposureAlone(t *testing.T) {
	pixels := func(series []*dicom.Dataset, syntax string) string {
		dir := newDir(t, 0)
		s := restart(dir)
		f := s.Feed(Sender{Name: "CBCT"})
		for _, image := range series {
			if dicom.Encapsulated(syntax) {
				cells := make([]uint16, 64)
				copy(codec.Bytes(cells), image.Bytes(dicom.PixelData))
				image.SetFrames(codec.EncodeJPEGLossless(codec.Image{Width: 8, Height: 8, Cells: cells}, 1))
			}
			addImage(f, image, syntax)
		}
		must.Get(0, f.Close(true))
		return must.Get(only(t, s).Pixels(dir))
	}
	first, reversed := pixels(images("a", 1), dicom.ExplicitVRLittleEndian), images("b", 1)
	slices.Reverse(reversed)
	if first == "" || pixels(reversed, dicom.ImplicitVRLittleEndian) != first ||
		pixels(images("c", 1), dicom.JPEGLosslessSV1) != first {
		t.Error("other UIDs, another order or another syntax hid the same pixels")
	}
	if pixels(images("a", 2), dicom.ExplicitVRLittleEndian) == first ||
		pixels(images("a", 0), dicom.ExplicitVRLittleEndian) != "" {
		t.Error("another exposure, or a blank one, passed for the same")
	}
}

// sendImages returns the contents of each scan that the feed touched.
func sendImages(s *Spool, sender Sender, images ...*dicom.Dataset) (scans []Contents) {
	f := s.Feed(sender)
	f.Ended = func(id string) { scans = append(scans, must.Get(s.Contents(id))) }
	for _, image := range images {
		addImage(f, image, dicom.ExplicitVRLittleEndian)
	}
	must.Do(f.Close(true))
	return scans
}

func TestAnotherPatientUnderTheSameUIDsIsAnotherScan(t *testing.T) {
	dir, scanner, pacs := newDir(t, 0), Sender{Name: "CBCT"}, Sender{Name: "PACS"}
	image := images("a", 1)[0].Set(dicom.PatientName, "Miller^Ann").Set(dicom.PatientBirthDate, "19800101")
	first := sendImages(restart(dir), scanner, image)[0]
	for name, c := range map[string]struct {
		copy *dicom.Dataset
		same bool
	}{
		"a corrected name": {image.Clone().Set(dicom.PatientName, "Müller^Anna"), true},
		"an added issuer":  {image.Clone().Set(dicom.IssuerOfPatientID, "PACS"), true},
		"another ID":       {image.Clone().Set(dicom.PatientID, "b"), false},
		"name and birth":   {image.Clone().Set(dicom.PatientName, "Bo").Set(dicom.PatientBirthDate, "19900101"), false},
	} {
		s := restart(dir)
		got := sendImages(s, pacs, c.copy)[0]
		if (got.ID == first.ID) != c.same || (got.Copy.Size > 0) != c.same || s.KeyChanged(first.ID, first.Key()) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestASeriesThatChangesItsPatientHalfWayIsInDoubt(t *testing.T) {
	mixed, twice := images("a", 1), slices.Concat(images("a", 1), images("a", 1))
	for _, image := range slices.Concat(mixed[3:], twice[6:]) {
		image.Set(dicom.PatientID, "b")
	}
	for want, all := range map[bool][]*dicom.Dataset{true: mixed, false: twice} {
		scans := sendImages(restart(newDir(t, 0)), Sender{Name: "CBCT"}, all...)
		if len(scans) != 2 || scans[0].Interrupted != want || scans[1].Interrupted != want {
			t.Errorf("%d images gave %+v", len(all), scans)
		}
	}
}

func TestDiscardSparesOnlyWhatIsBeingFed(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	f := s.Feed(Sender{Name: "CBCT"})
	add(t, f, "pixels", 0, 1)
	forget := func() error { return nil }
	if active := s.Active(); len(active) != 1 || active[0].Instances != 2 || active[0].Feeds != 1 ||
		!errors.Is(s.Discard(seriesID, forget), ErrBeingFed) {
		t.Fatalf("while it is fed: %+v", active)
	}
	must.Get(0, f.Close(true))
	stale := s.Idle()[0]
	if removed, _ := s.Remove(seriesID, func() (bool, error) { return true, nil }); removed {
		t.Error("retention took a series that is not settled")
	}
	must.Get(0, s.Discard(seriesID, forget))
	if stale.Unchanged() || len(s.Active())+len(must.Get(IDs(dir))) > 0 {
		t.Error("the series could still be settled")
	}
}

// The body is written before its head, so a crash can leave it behind a gap.
func TestABodyWithoutItsHeadIsCutOff(t *testing.T) {
	dir := newDir(t, 0)
	s := restart(dir)
	send(t, s, "CBCT", false, "pixels", 0, 1)
	before := only(t, s).Instances
	path := dir.Path(before[0].File)
	text := must.Get(os.ReadFile(path))
	clear(text[before[0].Offset+before[0].Size : before[1].Offset])
	must.Get(0, os.WriteFile(path, text, 0o600))
	s = restart(dir)
	send(t, s, "CBCT", true, "pixels", 1)
	if c := only(t, restart(dir)); !slices.Equal(bodies(dir, c), []string{"pixels00", "pixels01"}) || c.Interrupted {
		t.Errorf("%+v", c)
	}
}

func TestTheKeyDoesNotDependOnTheBuffer(t *testing.T) {
	for _, size := range []int{smallBuffer - 400, smallBuffer, 5*largeBuffer + 2} {
		keys := map[string]bool{}
		for _, taken := range []int{0, largeBuffers} {
			dir := newDir(t, 0)
			var others []*stage
			for range taken {
				others = append(others, newStage(dir))
			}
			s := restart(dir)
			send(t, s, "CBCT", true, fmt.Sprint(strings.Repeat("x", size), "ab"), 0, 0)
			for _, other := range others {
				other.close()
			}
			c := only(t, s)
			keys[c.Key()] = true
			must.Get(0, Verify(t.Context(), dir, c.ID, c.Size, c.Key()))
			if err := Verify(t.Context(), dir, c.ID, c.Size, "other"); !errors.Is(err, datadir.ErrDamaged) {
				t.Errorf("under another key: %v", err)
			}
		}
		if len(keys) != 1 {
			t.Errorf("%d bytes gave two keys", size)
		}
	}
}
