package console

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/console/account"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/export"
	"dentinel/internal/results/picture"
	"dentinel/internal/testkit/analyzetest"
	"dentinel/internal/testkit/must"
	"dentinel/pipeline/evidence"
)

// anatomyOf downloads a job's meshes, by name, and its label volume.
func (v visitor) anatomyOf(id string) (meshes map[string][]byte, labels []byte) {
	files := "/studies/" + id + "/files/"
	zipped := v.get(files + analyze.MeshesZip).want(http.StatusOK).text
	archive := must.Get(zip.NewReader(strings.NewReader(zipped), int64(len(zipped))))
	meshes = map[string][]byte{}
	for _, f := range archive.File {
		meshes[strings.TrimSuffix(path.Base(f.Name), ".stl")] = must.Get(fs.ReadFile(archive, f.Name))
	}
	volume := v.get(files + export.LabelsFile).want(http.StatusOK).text
	return meshes, must.Get(io.ReadAll(must.Get(gzip.NewReader(strings.NewReader(volume)))))
}

func TestTheAnatomyDownloadsAsItWasSigned(t *testing.T) {
	t.Parallel()
	const stlHeader, niftiHeader = 80, 352
	s := newSite(t, scanner)
	ada, job := s.staff("ada", account.Reporter), s.send(odalys, admin.Analysed)
	ada.get("/studies/"+job.ID).want(http.StatusOK, "/files/meshes.zip", "/files/labels.nii.gz")
	at := analyzetest.Record().Canals[evidence.Left][20].At
	for _, edit := range [][]string{
		{"op", "renumber", "tooth", "37", "to", "38"},
		{"op", "canal", "line", fmt.Sprintf("%g,%g,%g,%g,%g,%g", at[0], at[1], at[2], at[0], at[1], at[2]-3)},
	} {
		ada.post("/studies/"+job.ID+"/review", append(edit, "version", ada.version(job))...).want(http.StatusOK)
	}
	ada.sign(job, ada.version(job)).want(http.StatusSeeOther)
	signed := must.Get(s.Job(t.Context(), job.Scan))

	draft, draftLabels := ada.anatomyOf(job.ID)
	final, finalLabels := ada.anatomyOf(signed.ID)
	if draft["tooth-38"] != nil || final["tooth-37"] != nil ||
		!bytes.Equal(draft["tooth-37"][stlHeader:], final["tooth-38"][stlHeader:]) {
		t.Error("the meshes do not have the signed numbers")
	}
	count := func(labels []byte, value byte) int { return bytes.Count(labels[niftiHeader:], []byte{value}) }
	if n := count(draftLabels, 37); n == 0 || count(finalLabels, 38) != n || count(finalLabels, 37) != 0 {
		t.Error("the labels do not have the signed numbers")
	}
	same := func(name string) bool { return bytes.Equal(draft[name][stlHeader:], final[name][stlHeader:]) }
	if same("canal-left") || !same("canal-right") ||
		count(finalLabels, anatomy.LeftCanal) == count(draftLabels, anatomy.LeftCanal) {
		t.Error("the canal is not the one that the reporter drew")
	}
	says := func(status string, mesh, labels []byte) bool {
		return bytes.Contains(mesh[:stlHeader], []byte("; "+status)) &&
			bytes.Contains(labels[:niftiHeader], []byte("; "+status))
	}
	if !says(export.Draft, draft["mandible"], draftLabels) || !says(export.Signed, final["mandible"], finalLabels) {
		t.Error("a file does not say whether it is signed")
	}

	files := "/studies/" + signed.ID + "/files/"
	repair := s.cue("broken")
	ada.get(files + analyze.MeshesZip).want(http.StatusInternalServerError)
	repair()
	ada.post("/studies/"+signed.ID+"/retract", "reason", "A mix-up").want(http.StatusSeeOther)
	final, finalLabels = ada.anatomyOf(signed.ID)
	if !says(picture.RetractedMark, final["mandible"], finalLabels) ||
		!strings.Contains(ada.get(files+export.LabelsFile).Header.Get("Content-Disposition"), "RETRACTED") {
		t.Error("a retracted download has no mark")
	}
	if left := must.Get(filepath.Glob(filepath.Join(s.Dir, "data", datadir.Work, "export-*"))); len(left) > 0 {
		t.Errorf("the data folder keeps %v", left)
	}
}
