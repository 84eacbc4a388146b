package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"syscall"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestTLSBothWays(t *testing.T) {
	n := newNode(t)
	ours, strangers := peertest.NewCertificates(t), peertest.NewCertificates(t)
	pacs, impostor := peertest.StartStoreSCP(t, "", ours.DCMTKArgs()...),
		peertest.StartStoreSCP(t, "", strangers.DCMTKArgs()...)
	n.Configure(`
dicom: {%s, tls: {certificate: %q, key: %q, client_ca: %q}}
modalities: [{ae_title: CBCT1}]
destinations:
  - {name: pacs, ae_title: PACS, address: %q, tls: {certificate: %[2]q, key: %[3]q, ca: %[4]q}, send: [text_sr, source]}
  - {name: impostor, ae_title: PACS2, address: %[6]q, tls: {certificate: %[2]q, key: %[3]q, ca: %[4]q}}
`, impatient, ours.CertFile, ours.KeyFile, ours.CAFile, pacs.Address, impostor.Address).Start()

	for name, args := range map[string][]string{
		"no TLS":                   nil,
		"no certificate":           {"+tla", "+cf", ours.CAFile},
		"a stranger's certificate": {"+tls", strangers.KeyFile, strangers.CertFile, "+cf", ours.CAFile},
	} {
		if _, err := peertest.Try(t, peertest.Tool(t, "echoscu", "dcmtk"), scu(n, "CBCT1", args...)...); err == nil {
			t.Errorf("a caller with %s got in", name)
		}
	}
	storescu(t, n, stub(t), ours.DCMTKArgs()...)
	peertest.Eventually(t, "four slices and a notice", func() bool { return len(pacs.Files()) == 5 })
	n.Await(1, "destination=impostor", "certificate")
	if len(impostor.Files()) > 0 {
		t.Error("a peer with an unknown certificate got results")
	}
}

func TestCommitmentWaitsForADestinationAndSurvivesAKill(t *testing.T) {
	n, archiveAddress := newNode(t), peertest.FreeAddress(t)
	scanner := peertest.StartOrthanc(t, peertest.OrthancOptions{
		AETitle: "CBCT1", Modalities: map[string]string{"DENTINEL": n.Address},
	})
	const settings = `
dicom: {%s, storage_commitment: {enabled: %v, timeout: %s}}
modalities: [{ae_title: CBCT1, address: %q}]
destinations: [{name: archive, ae_title: ARCHIVE, address: %q, send: [source]}]
`
	n.Configure(settings, impatient, true, "1h", scanner.Address, archiveAddress).Start()
	scan := stub(t)
	storescu(t, n, scan)
	var instances [][]string
	for _, slice := range headers(filesIn(scan)...) {
		instances = append(instances, []string{dicom.CTImageStorage, slice.String(dicom.SOPInstanceUID)})
	}

	type report struct {
		Status   string
		Success  []any
		Failures []struct{ FailureReason int }
	}
	ask := func(instances ...[]string) (answer func() report) {
		var request struct{ Path string }
		scanner.JSON(t, "/modalities/DENTINEL/storage-commitment", map[string]any{"DicomInstances": instances}, &request)
		return func() (r report) {
			scanner.JSON(t, request.Path, nil, &r)
			return r
		}
	}
	want := func(answer func() report, committed int, reasons ...int) {
		t.Helper()
		peertest.Eventually(t, "a commitment report", func() bool { return answer().Status != "Pending" })
		var got []int
		for _, failure := range answer().Failures {
			got = append(got, failure.FailureReason)
		}
		if len(answer().Success) != committed || !slices.Equal(got, reasons) {
			t.Errorf("got %+v, want %d committed and the failures %v", answer(), committed, reasons)
		}
	}

	whole := ask(instances...)
	n.Await(2, "destination=archive", "paused")
	want(ask([]string{dicom.CTImageStorage, "1.2.3"}), 0, 0x0112)
	if whole().Status != "Pending" {
		t.Fatalf("answered while the archive was down: %+v", whole())
	}
	n.Stop(syscall.SIGKILL)
	archive := peertest.StartStoreSCP(t, archiveAddress)
	n.Start()
	want(whole, 4)
	if len(archive.Files()) != 4 {
		t.Errorf("committed with %d instances in the archive", len(archive.Files()))
	}
	want(ask(instances[0], []string{dicom.EnhancedCTImageStorage, instances[1][1]}), 1, 0x0119)

	// The archive has only the earlier content of this instance.
	n.Stop(syscall.SIGTERM)
	archive.Stop()
	n.Configure(settings, impatient, true, "1s", scanner.Address, archiveAddress).Start()
	first := filesIn(scan)[0]
	must.Do(dicom.WriteFile(first, must.Get(dicom.ReadFile(first)).SetInt(dicom.WindowWidth, 9),
		dicom.ExplicitVRLittleEndian))
	storescu(t, n, scan)
	want(ask(instances...), 3, 0x0110)
}

func TestAPACSThatRoutesEverythingBackCausesNoLoop(t *testing.T) {
	n := newNode(t)
	script := filepath.Join(t.TempDir(), "route.lua")
	must.Do(os.WriteFile(script, []byte(`function OnStoredInstance(id) SendToModality(id, 'DENTINEL') end`), 0o600))
	// It stores each copy anew, and alters what it stores, so nothing on its side would end a loop.
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{
		AETitle: "ROUTER", Modalities: map[string]string{"DENTINEL": n.Address},
		Settings: map[string]any{
			"LuaScripts": []string{script}, "OverwriteInstances": true, "IngestTranscoding": dicom.JPEGLosslessSV1,
			"DicomAssociationCloseDelay": 0,
		},
	})
	n.Configure(`
dicom: {%s}
modalities: [{ae_title: CBCT1}, {ae_title: ROUTER}]
destinations: [{name: pacs, ae_title: PACS, address: %q, send: [text_sr, source]}]
`, impatient, pacs.Address).Start()
	storescu(t, n, stub(t))
	n.Await(1, "series skipped")
	n.Await(1, "came again unchanged")

	// Whatever the first scan set off is delivered before a second scan's notice.
	storescu(t, n, stub(t))
	n.Await(2, "series skipped")
	routedBack := 0
	for _, match := range regexp.MustCompile(`msg=received sender=ROUTER instances=(\d+)`).FindAllStringSubmatch(n.Log(),
		-1) {
		routedBack += must.Get(strconv.Atoi(match[1]))
	}
	if jobs := n.Count("job queued"); jobs != 2 || routedBack != 10 {
		t.Errorf("%d jobs, and %d instances came back; want 2, and 8 slices with 2 notices", jobs, routedBack)
	}
}
