package volume

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// A tree maps names to contents.
type tree map[string][]byte

func (files tree) with(t *testing.T, folder string, s series) tree {
	for i, data := range s.files(t) {
		files[fmt.Sprintf("%s/IM%04d", folder, i)] = data
	}
	return files
}

func (files tree) write(t *testing.T) string {
	root := t.TempDir()
	for name, data := range files {
		must.Succeed(t, os.MkdirAll(filepath.Dir(filepath.Join(root, name)), 0o750))
		must.Succeed(t, os.WriteFile(filepath.Join(root, name), data, 0o600))
	}
	return root
}

func (files tree) zipped(t *testing.T) []byte {
	var b bytes.Buffer
	archive := zip.NewWriter(&b)
	for name, data := range files {
		w, err := archive.Create(name)
		must.Succeed(t, err)
		_, err = w.Write(data)
		must.Succeed(t, err)
	}
	must.Succeed(t, archive.Close())
	return b.Bytes()
}

func discover(t *testing.T, root string) []*Series {
	t.Helper()
	in, err := Discover(t.Context(), root)
	must.Succeed(t, err)
	t.Cleanup(in.Close)
	return in.Series
}

func TestDiscExport(t *testing.T) {
	second := sagittal().set(dicom.SeriesInstanceUID, "1.2").set(dicom.SeriesNumber, "7").
		enhanced(dicom.EnhancedCTImageStorage)
	disc := tree{
		"AUTORUN.INF": []byte("[autorun]"), "viewer/empty": nil, "DICOM/A/vendor.dat": {2, 0, 0, 0, 9, 0, 0, 0, 1},
		"viewer/broken.zip": []byte("PK\x03\x04..."), "viewer/app.exe": bytes.Repeat([]byte("MZ\x00"), 99),
	}.
		with(t, "DICOM/A", plain()[:15]).with(t, "DICOM/A/\xC8\xAB", plain()[15:]).with(t, "DICOM/0", second).
		with(t, "index", series{dicom.New().Set(dicom.SOPClassUID, dicom.MediaStorageDirectory)})
	disc["DICOMDIR"] = disc["index/IM0000"]
	whole := disc["DICOM/A/IM0003"]
	disc["DICOM/A/IM0003.part"], disc["DICOM/A/IM0003.tmp"] = whole[:len(whole)-9], whole[:401]
	archive := tree{"scan.bin": disc.zipped(t)}.write(t)
	link := filepath.Join(t.TempDir(), "link")
	must.Succeed(t, os.Symlink(disc.write(t), link))
	must.Succeed(t, os.Symlink(link, filepath.Join(link, "loop")))

	for name, root := range map[string]string{
		"folder": link, "zip": filepath.Join(archive, "scan.bin"), "zip in a folder": archive,
		"DICOMDIR": filepath.Join(link, "DICOMDIR"),
	} {
		found := discover(t, root)
		if len(found) != 2 || found[0].Number != 1 || found[1].Number != 7 || found[0].Damaged != nil {
			t.Fatalf("%s: found %+v", name, found)
		}
		for _, series := range found {
			_, scan, err := load(t, series.Sources, Options{})
			if err != nil || scan.Size != axial.Size {
				t.Fatalf("%s: %v", name, err)
			}
			expectObject(t, scan.Volume, 1, unchanged)
		}
	}
}

func TestADamagedSliceIsNotAStrayFile(t *testing.T) {
	files := tree{}.with(t, "a", plain())
	files["a/IM0039"] = files["a/IM0039"][:401]
	if found := discover(t, files.write(t)); len(found) != 1 ||
		!strings.Contains(fmt.Sprint(found[0].Damaged), "a/IM0039") {
		t.Fatalf("found %+v", found)
	}
}

func TestInputWithoutAScan(t *testing.T) {
	ofClass := func(class string) []byte { return series{dicom.New().Set(dicom.SOPClassUID, class)}.files(t)[0] }
	var meta bytes.Buffer
	must.Succeed(t, dicom.WriteMeta(&meta, dicom.Meta{TransferSyntax: dicom.ExplicitVRLittleEndian}))
	root := tree{
		"letter.txt": []byte("Dear colleague"), "cut.dcm": plain().files(t)[0][:401],
		"cut.zip": tree{"a": nil}.zipped(t)[:40], "photos/1.jpg": {0xFF, 0xD8},
		"disc/DICOMDIR": ofClass(dicom.MediaStorageDirectory), "notes": ofClass("1.3.6.1.4.1.99999.1"),
		"bare": ofClass(dicom.CTImageStorage), "meta": meta.Bytes(),
	}.write(t)
	for path, says := range map[string]string{
		t.TempDir(): "is empty", root + "/letter.txt": "not a DICOM", root + "/cut.dcm": "truncated",
		root + "/cut.zip": "truncated", root + "/photos": "no DICOM", root + "/absent": "no such file",
		os.DevNull: "not a file", root + "/disc/DICOMDIR": "none with an image", root + "/notes": "holds no image",
		root + "/bare": "holds no image", root + "/meta": "holds no image",
	} {
		if _, err := Discover(t.Context(), path); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestWrittenSeriesIsValidAndReadsBack(t *testing.T) {
	want := scanOf(axial)
	for _, compressed := range []bool{false, true} {
		dir := t.TempDir()
		must.Succeed(t, WriteSeries(dir, want, SeriesOptions{
			Seed: "1", PatientName: "Müller^Zoë", PatientID: "T1", JPEGLossless: compressed,
		}))
		_, got, err := load(t, discover(t, dir)[0].Sources, Options{})
		if err != nil || !slices.Equal(got.Voxels, want.Voxels) || got.Header.String(dicom.PatientName) != "Müller^Zoë" {
			t.Fatalf("it reads back differently (%v)", err)
		}
		if out, _ := peertest.Try(t, peertest.Tool(t, "dciodvfy", "dicom3tools"),
			filepath.Join(dir, "0000.dcm")); strings.Contains(out, "Error") || !strings.Contains(out, "CTImage") {
			t.Error(out)
		}
	}
}

func TestScannerVariantsOfARealScan(t *testing.T) {
	tool, original := peertest.Shared(t, "tools", "scanner-variants"), peertest.Shared(t, "scans", "full-dentition")
	peertest.Tool(t, "dcmconv", "dcmtk")
	peertest.Tool(t, "gdcmconv", "libgdcm-tools")
	// A slab of it has every fault, and takes a fifth of the time.
	slab := tree{}
	for k := 40; k < 64; k++ {
		name := fmt.Sprintf("%04d.dcm", k)
		data, err := os.ReadFile(filepath.Join(original, name))
		must.Succeed(t, err)
		slab[name] = data
	}
	source, out := slab.write(t), t.TempDir()
	peertest.Run(t, peertest.Python(t, "pydicom", "numpy"), tool, source, out)
	_, want, err := load(t, discover(t, source)[0].Sources, Options{})
	must.Succeed(t, err)
	table, err := os.ReadFile(filepath.Join(out, "expected.tsv"))
	must.Succeed(t, err)
	for line := range strings.Lines(string(table)) {
		row := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		t.Run(row[0], func(t *testing.T) {
			_, got, err := load(t, discover(t, filepath.Join(out, row[0]))[0].Sources, Options{})
			if row[1] == "refuse" {
				if err == nil || !regexp.MustCompile(row[2]).MatchString(err.Error()) {
					t.Fatalf("got %v, want %s", err, row[2])
				}
				return
			}
			must.Succeed(t, err)
			expectSameVoxels(t, got.Volume, want.Volume, row[1] == "same")
		})
	}
}

// expectSameVoxels compares in patient space. Unless exact, it asks only that equal values stay equal and none change
// order.
func expectSameVoxels(t *testing.T, got, want *Volume, exact bool) {
	t.Helper()
	if got.Len() != want.Len() {
		t.Fatalf("got %v voxels", got.Size)
	}
	mapping := map[int16]int16{}
	for n, value := range want.Voxels {
		i, j, k := got.Index(want.Point(float64(n%want.Size[0]), float64(n/want.Size[0]%want.Size[1]),
			float64(n/want.Size[0]/want.Size[1])))
		there := got.Voxels[got.Offset(int(i+0.5), int(j+0.5), int(k+0.5))]
		before, seen := mapping[value]
		lower, hasLower := mapping[value-1]
		if exact && there != value || seen && before != there || hasLower && lower > there {
			t.Fatalf("voxel %d is %d, from %d", n, there, value)
		}
		mapping[value] = there
	}
}
