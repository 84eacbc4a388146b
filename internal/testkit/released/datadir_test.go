package released

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/pipeline/evidence"
)

func TestTheDataFolderOpensWhole(t *testing.T) {
	t.Parallel()
	checkDataFolder(newNode(t, "data", "bundle", "expected"))
}

func TestTheBackupIsRestoredWhole(t *testing.T) {
	t.Parallel()
	n := newNode(t, "backup.tar", "bundle", "expected")
	dentinel(t, "restore", filepath.Join(n.Dir, "backup.tar"), "--config", n.settings())
	checkDataFolder(n)
}

func TestAReportThatTheReleaseSignedFollowsItsScanToAMergedID(t *testing.T) {
	t.Parallel()
	n := startSample(t)
	type job struct{ ID, Scan, State, Accession string }
	command := func(args ...string) string {
		return dentinel(t, append(args, "--config", n.settings(), "--json")...)
	}
	files := must.Get(filepath.Glob(filepath.Join(unpack(t, n.Dir, "scan"), "scan", "*")))
	peertest.DCMTK(t, "dcmodify", append([]string{"--no-backup", "--modify", "PatientID=MERGED-7"}, files...)...)
	peertest.DCMTK(t, "storescu",
		append([]string{"-aet", "CBCT1", "-aec", "DENTINEL", "127.0.0.1", peertest.Port(n.Address)}, files...)...)
	n.Await(1, "job held")

	reissued := decode[job](t, command("jobs", "correct-identity", signedJob, "--offered", "--accession", "A7"))
	if old := decode[job](t, command("jobs", "show", signedJob)); old.State != "retracted" || old.Scan == reissued.Scan ||
		reissued.Accession != "A7" {
		t.Errorf("the signed job is %+v, and the new one %+v", old, reissued)
	}
	wantText(t, "the reissued PDF", n.pdfText(reissued.ID), "MERGED-7", "A7", "Sample Reporter", "12.2 mm")
	wantText(t, "the old PDF", n.pdfText(signedJob), "PHANTOM-2", "RETRACTED")
}

// checkDataFolder reads all that the folder holds, and then finishes the work that the release left unfinished.
func checkDataFolder(n *node) {
	// The held scan is analysed with the sample bundle, so that a new built-in model changes nothing here.
	n.Env = append(n.Env, "DENTINEL_ANALYSIS_BUNDLE="+filepath.Join(n.Dir, "bundle"))
	n.Start()
	checkRepliesAndFiles(n)
	checkPages(n)
	checkOwedResults(n)
	checkAmendment(n)
	checkHeldScan(n)
}

func checkRepliesAndFiles(n *node) {
	for path, want := range decode[map[string]any](n.t, read(n.t, n.Dir, "expected/replies.json")) {
		for _, difference := range lacks(path+" ", want, decode[any](n.t, n.api("GET "+path, ""))) {
			n.t.Error(difference)
		}
	}
	for path, want := range decode[map[string]string](n.t, read(n.t, n.Dir, "expected/files.json")) {
		if got := fmt.Sprintf("%x", sha256.Sum256([]byte(n.api("GET "+path, "")))); got != want {
			n.t.Errorf("%s is not the file that the release served", path)
		}
	}
}

func checkPages(n *node) {
	t, study := n.t, "GET /studies/"+signedJob
	n.signIn("reporter")
	wantText(t, "the study's page", n.succeed(study, "", ""),
		"PHANTOM-2", "Review tooth 37 in six months.", "Implant in position 14 (length 12.2 mm, diameter 3.8 mm).")

	const step = 8 // The release's picture is kept at every eighth pixel.
	want := decodePNG(t, read(t, n.Dir, "expected/panorama.png"))
	got := decodePNG(t, n.succeed(study+"/panorama", "", ""))
	size, difference := want.Bounds().Size(), 0
	for i := range size.X * size.Y {
		x, y := i%size.X, i/size.X
		d := grey(got, step*x, step*y) - grey(want, x, y)
		difference += max(d, -d)
	}
	// Lines that are drawn over it may change.
	if mean := difference / (size.X * size.Y); mean > 2 {
		t.Errorf("the panorama differs from the release's by %d grey levels on average", mean)
	}

	centre := func(at string) int {
		svg := n.succeed(study+"/slice?cut=axial&at="+at, "", "")
		_, encoded, _ := strings.Cut(regexp.MustCompile(`base64,[^"]*`).FindString(svg), ",")
		file, err := base64.StdEncoding.DecodeString(encoded)
		must.Succeed(t, err)
		slice := decodePNG(t, string(file))
		return grey(slice, slice.Bounds().Dx()/2, slice.Bounds().Dy()/2)
	}
	if implant, gap := centre("-18.7,-22.6,13.9"), centre("24.7,3.9,3"); implant < 200 || gap > 100 {
		t.Errorf("the slices show the implant at 14 in grey %d, and the gap at 27 in %d", implant, gap)
	}
}

func checkOwedResults(n *node) {
	n.api("PUT /delivery", `{"paused": false}`)
	n.awaitDelivery(signedJob)
	uids := func(files []string) []string {
		dump := peertest.DCMTK(n.t, "dcmdump", append([]string{"--search", "SOPInstanceUID"}, files...)...)
		return slices.Sorted(slices.Values(regexp.MustCompile(`\[.*\]`).FindAllString(dump, -1)))
	}
	owed, err := filepath.Glob(filepath.Join(unpack(n.t, n.t.TempDir(), "data"), "data/results", signedJob, "*.dcm"))
	must.Succeed(n.t, err)
	if got, want := uids(n.pacs.Files()), uids(owed); !slices.Equal(got, want) {
		n.t.Errorf("the destination got %v, and was owed %v", got, want)
	}
}

// checkAmendment signs the edit that was stored after the signature. That draws a new PDF from the stored study.
func checkAmendment(n *node) {
	draft := decode[struct{ Version int }](n.t, n.api("GET /jobs/"+signedJob+"/review", ""))
	n.api("POST /jobs/"+signedJob+"/sign", fmt.Sprintf(`{"version": %d}`, draft.Version))
	amended := decode[struct{ Successor string }](n.t, n.api("GET /jobs/"+signedJob, "")).Successor
	wantText(n.t, "the amended PDF", n.pdfText(amended),
		"PHANTOM-2", "Sample Reporter", "Review tooth 37 in six months.", "37 and 47", "12.2 mm")
}

// pdfText returns the text of a job's PDF, with single spaces.
func (n *node) pdfText(id string) string {
	pdf := filepath.Join(n.Dir, id+".pdf")
	must.Succeed(n.t, os.WriteFile(pdf, []byte(n.api("GET /jobs/"+id+"/files/report.pdf", "")), 0o600))
	text := peertest.Run(n.t, peertest.Tool(n.t, "pdftotext", "poppler-utils"), pdf, "-")
	return strings.Join(strings.Fields(text), " ")
}

// checkHeldScan has the stored instances analysed.
func checkHeldScan(n *node) {
	n.api("POST /jobs/"+heldJob+"/release", "")
	n.awaitDelivery(heldJob)
	wantImplants(n.t, decode[evidence.Record](n.t, n.api("GET /jobs/"+heldJob+"/files/evidence.json", "")))
}

func (n *node) awaitDelivery(id string) {
	n.t.Helper()
	var job struct{ State, Reason string }
	peertest.Eventually(n.t, "job "+id+" to end", func() bool {
		job = decode[struct{ State, Reason string }](n.t, n.api("GET /jobs/"+id, ""))
		return !slices.Contains([]string{"queued", "analysing", "delivering"}, job.State)
	})
	if job.State != "delivered" {
		n.t.Fatalf("job %s is %s: %s", id, job.State, job.Reason)
	}
}

func decodePNG(t *testing.T, file string) image.Image {
	t.Helper()
	picture, err := png.Decode(strings.NewReader(file))
	must.Succeed(t, err)
	return picture
}

func grey(picture image.Image, x, y int) int {
	return int(color.GrayModel.Convert(picture.At(x, y)).(color.Gray).Y)
}
