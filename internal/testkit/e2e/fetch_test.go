package e2e

import (
	"os"
	"testing"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestTheFetchCommand(t *testing.T) {
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{
		Settings: map[string]any{"DicomAlwaysAllowFind": true, "DicomAlwaysAllowGet": true},
	})
	for _, path := range filesIn(stub(t)) {
		pacs.Upload(t, must.Get(os.ReadFile(path)))
	}
	s := shell{t, newNode(t).Configure("dicom: {%s}\ndestinations: [{name: pacs, ae_title: ORTHANC, address: %q}]",
		impatient, pacs.Address).Start()}
	s.want(2, words("fetch pacs"), "give a date")
	s.want(2, words("fetch other --patient 1"), `use one of \["pacs"\]`)
	s.want(0, words("fetch pacs --from 2000-01-01 --to 2000-01-01 --dry-run"), patientID+".* no$", "the node lacks 1")
	s.want(0, words("fetch pacs --patient %s", patientID), "Fetch 1: 1 of 1 fetched$")
	s.want(0, words("fetch --list"), "^1 +pacs .* stay here +1 of 1 fetched")
	s.want(3, words("fetch --cancel 1"), "no fetch")
	s.want(0, words("jobs list fetched"), patientID)
}
