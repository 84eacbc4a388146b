package dicom

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/dicom/codec"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// convertWith runs a converter of DCMTK or GDCM over a data set, and returns the file that it wrote.
func convertWith(t *testing.T, command string, d *Dataset, syntax string) []byte {
	t.Helper()
	words, pkg := strings.Fields(command), "dcmtk"
	if words[0] == "gdcmconv" {
		pkg = "libgdcm-tools"
	}
	in, out := filepath.Join(t.TempDir(), "in.dcm"), filepath.Join(t.TempDir(), "out.dcm")
	must.Succeed(t, WriteFile(in, d, syntax))
	peertest.Run(t, peertest.Tool(t, words[0], pkg), append(words[1:], in, out)...)
	data, err := os.ReadFile(out)
	must.Succeed(t, err)
	return data
}

func TestPixelsFromDCMTKAndGDCM(t *testing.T) {
	commands := []string{
		"dcmconv +ti", "dcmconv +tb", "dcmconv +td", "dcmcrle", "dcmcjpeg +e1", "dcmcjpeg +e1 +fs 1 -ot", "dcmcjpls +fs 1",
		"gdcmconv --rle", "gdcmconv --jpeg", "gdcmconv --jpegls", "gdcmconv --j2k",
	}
	for predictor := 2; predictor <= 7; predictor++ {
		commands = append(commands, fmt.Sprint("dcmcjpeg +el +sv ", predictor))
	}
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			for _, bits := range []Layout{
				{BitsAllocated: 16, BitsStored: 16, Signed: true}, {BitsAllocated: 16, BitsStored: 12},
				{BitsAllocated: 8, BitsStored: 8},
			} {
				bits.Rows, bits.Columns, bits.Frames = 66, 70, 3
				image, want := testImage(bits)
				data := convertWith(t, command, image, ExplicitVRLittleEndian)
				meta, rest, _, err := ReadMeta(bytes.NewReader(data))
				must.Succeed(t, err)
				if meta.TransferSyntax == ExplicitVRLittleEndian {
					t.Fatal("the peer converted nothing")
				} else if !slices.Contains(Syntaxes(), meta.TransferSyntax) {
					peertest.Missing(t, "a pixel codec", "libopenjp2-7 and libcharls2")
				}
				if got, err := readCells(bytes.NewReader(data)); err != nil || !slices.Equal(got, want) {
					t.Errorf("%+v: the pixels differ (%v)", bits, err)
				}
				var plain bytes.Buffer
				if err := Transcode(&plain, rest, meta.TransferSyntax,
					ExplicitVRLittleEndian); (err == nil) != CanTranscode(meta.TransferSyntax) {
					t.Errorf("%+v: Transcode: %v", bits, err)
				} else if err == nil &&
					!bytes.Equal(decoded(t, plain.Bytes(), ExplicitVRLittleEndian).Bytes(PixelData), image.Bytes(PixelData)) {
					t.Errorf("%+v: the transcoded pixels differ", bits)
				}
				if Encapsulated(meta.TransferSyntax) {
					checkHalfAFrameFails(t, data)
				}
			}
		})
	}
}

func checkHalfAFrameFails(t *testing.T, data []byte) {
	t.Helper()
	file, err := Read(bytes.NewReader(data))
	must.Succeed(t, err)
	fragments := file.get(PixelData).fragments[1:]
	last := fragments[len(fragments)-1]
	fragments[len(fragments)-1] = last[:len(last)/2]
	var cut bytes.Buffer
	must.Succeed(t, Write(&cut, file.SetFrames(fragments...), file.Meta.TransferSyntax))
	if _, err := readCells(&cut); err == nil {
		t.Error("a frame that was cut short decoded without an error")
	}
}

func TestPointTransformFromDCMTK(t *testing.T) {
	image, want := testImage(smallLayout)
	for i := range want {
		want[i] &^= 7
	}
	got, err := readCells(bytes.NewReader(convertWith(t, "dcmcjpeg +el +sv 4 +pt 3", image, ExplicitVRLittleEndian)))
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("the pixels differ (%v)", err)
	}
}

func TestDCMTKDecodesOurJPEGLossless(t *testing.T) {
	for predictor := 1; predictor <= 7; predictor++ {
		image, cells := testImage(Layout{Rows: 40, Columns: 31, Frames: 1, BitsAllocated: 16, BitsStored: 16})
		frame := codec.EncodeJPEGLossless(codec.Image{Width: 31, Height: 40, Cells: cells}, predictor)
		file, err := Read(bytes.NewReader(convertWith(t, "dcmdjpeg", image.Clone().SetFrames(frame), JPEGLossless)))
		must.Succeed(t, err)
		if !bytes.Equal(file.Bytes(PixelData), image.Bytes(PixelData)) {
			t.Errorf("predictor %d: the pixels differ", predictor)
		}
	}
}

func TestDatasetsSurviveDCMTK(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	for trial, options := range []string{
		"+ti +e", "+ti -e", "+te +g", "+te -e +g", "+tb +e", "+tb -e", "+td", "-F +te", "-F +ti",
	} {
		want := New().Set(SOPClassUID, BasicTextSRStorage).Set(SOPInstanceUID, "1.2.3")
		want.SetItems(ContentSequence, randomDataset(random, 3), randomDataset(random, 3), randomDataset(random, 3))
		got, err := Read(bytes.NewReader(convertWith(t, "dcmconv "+options, want, writable[trial%3])))
		must.Succeed(t, err)
		if dump(got.Dataset) != dump(want) {
			t.Errorf("%s: got\n%s\nwant\n%s", options, dump(got.Dataset), dump(want))
		}
	}
}

// pydicomView prints pydicom's reading of the files that come with it, and its dictionary's entries for the given tags.
const pydicomView = `
import json, sys, warnings, pathlib, pydicom
from pydicom.datadict import dictionary_VR, keyword_for_tag
warnings.simplefilter("ignore")
def texts(d):
    for e in d:
        if e.tag in tags and e.VR == "SQ":
            for item in e.value: yield from texts(item)
        elif e.tag in tags and e.VR in ("PN", "LO", "UI", "US") and e.VM == 1 and e.tag.group > 2:
            yield str(e.value).strip().rstrip("=")
tags, files = set(map(int, sys.argv[1:])), {}
for path in pathlib.Path(pydicom.__file__).parent.glob("data/*_files/*.dcm"):
    try:
        d = pydicom.dcmread(path, stop_before_pixels=True)
        if "truncated" not in path.name: files[str(path)] = list(texts(d))
    except Exception: pass
print(json.dumps({"files": files, "entries": {t: keyword_for_tag(t) + " " + dictionary_VR(t) for t in tags}}))
`

func TestAgreesWithPydicom(t *testing.T) {
	python, args := peertest.Python(t, "pydicom"), []string{"-c", pydicomView}
	for tag := range dictionary {
		args = append(args, fmt.Sprint(uint32(tag)))
	}
	var view struct {
		Files   map[string][]string
		Entries map[Tag]string
	}
	must.Succeed(t, json.Unmarshal([]byte(peertest.Run(t, python, args...)), &view))
	for tag, e := range dictionary {
		if words := strings.Fields(view.Entries[tag]); words[0] != e.keyword || !slices.Contains(words, string(e.vr)) {
			t.Errorf("%v %s is %s to pydicom", tag, e.vr, words)
		}
	}
	if len(view.Files) < 50 {
		t.Fatalf("pydicom came with only %d files", len(view.Files))
	}
	for path, want := range view.Files {
		data, err := os.ReadFile(path)
		must.Succeed(t, err)
		file, err := ReadHeader(bytes.NewReader(data))
		if err != nil {
			t.Errorf("%s: %v", filepath.Base(path), err)
		} else if got := texts(file.Dataset); !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", filepath.Base(path), got, want)
		}
	}
}

func texts(d *Dataset) (all []string) {
	for _, tag := range d.Tags() {
		_, known := dictionary[tag]
		switch vr := d.VR(tag); {
		case known && vr == "SQ":
			for _, item := range d.Items(tag) {
				all = append(all, texts(item)...)
			}
		case known && (vr == "PN" || vr == "LO" || vr == "UI") && len(d.Strings(tag)) == 1:
			all = append(all, strings.TrimRight(d.String(tag), "="))
		case known && vr == "US" && len(d.Ints(tag)) == 1:
			all = append(all, fmt.Sprint(d.Ints(tag)[0]))
		}
	}
	return all
}
