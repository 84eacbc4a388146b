package query

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// serve answers queries over results, and lets them be moved to PACS at the destination.
func serve(t *testing.T, destination string) string {
	t.Helper()
	handler := Handler{AETitle: "NODE", Source: results(t), Destinations: func(title string) (dimse.Remote, bool) {
		return dimse.Remote{Address: destination, CallingAE: "NODE", CalledAE: title}, title == "PACS"
	}}
	server := &dimse.Server{
		Accept: func(context.Context, dimse.Peer) (dimse.Services, error) { return dimse.Services{Query: handler}, nil },
		Log:    slog.New(slog.NewTextHandler(t.Output(), nil)),
	}
	listener := peertest.Listen(t)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Shutdown(t.Context()) })
	return listener.Addr().String()
}

// received reads each file that a tool wrote, and lists its values of one attribute.
func received(t *testing.T, dir string, tag dicom.Tag) string {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must.Succeed(t, err)
	var values []string
	for _, entry := range entries {
		file, err := dicom.ReadFile(filepath.Join(dir, entry.Name()))
		must.Succeed(t, err)
		values = append(values, file.String(tag))
	}
	slices.Sort(values)
	return strings.Join(values, " ")
}

func TestDCMTK(t *testing.T) {
	own := peertest.FreeAddress(t)
	node := []string{"-S", "-aec", "NODE", "127.0.0.1", peertest.Port(serve(t, own))}
	run := func(tool, args string) string {
		dir := t.TempDir()
		peertest.DCMTK(t, tool, slices.Concat(strings.Fields(args), []string{"-od", dir}, node)...)
		return dir
	}
	const study, firstStudy = "-k QueryRetrieveLevel=STUDY -k StudyInstanceUID=1.1 ", "1.1.1.1 1.1.1.2 1.1.2.1"

	equal(t, received(t, run("findscu", "-X -k QueryRetrieveLevel=STUDY -k PatientName -k StudyDate=20240101-"),
		dicom.PatientName),
		"Hong^Gildong==홍^길동 Müller^Jörg")
	equal(t, received(t, run("findscu", "-X -xi -k QueryRetrieveLevel=SERIES -k StudyInstanceUID=1.1 -k Modality"),
		dicom.Modality), "SEG SR")
	run("findscu", "--cancel 1 -k QueryRetrieveLevel=IMAGE")

	equal(t, received(t, run("getscu", study), dicom.SOPInstanceUID), firstStudy)
	equal(t, received(t, run("getscu", "-k QueryRetrieveLevel=IMAGE -k SOPInstanceUID=1.2.1.1"), dicom.PatientName),
		"Hong^Gildong==홍^길동")

	move := "-aem PACS --port " + peertest.Port(own) + " " + study
	equal(t, received(t, run("movescu", move), dicom.SOPInstanceUID), firstStudy)
	equal(t, received(t, run("movescu", move+"+xi"), dicom.SOPInstanceUID), firstStudy)
	output, _ := peertest.Try(t, peertest.Tool(t, "movescu", "dcmtk"),
		slices.Concat(strings.Fields(study+"-v -aem OTHER"), node)...)
	if !strings.Contains(output, "MoveDestinationUnknown") {
		t.Errorf("a move to an unknown title gave:\n%s", output)
	}
}

func TestPynetdicomGets(t *testing.T) {
	python, dir := peertest.Python(t, "pynetdicom"), t.TempDir()
	peertest.Run(t, python, "-m", "pynetdicom", "getscu", "-S", "-od", dir, "-k", "QueryRetrieveLevel=STUDY", "-k",
		`StudyInstanceUID=1.2\1.3`,
		"127.0.0.1", peertest.Port(serve(t, "")))
	equal(t, received(t, dir, dicom.SOPInstanceUID), "1.2.1.1 1.3.1.1")
}

func TestOrthancQueriesAndRetrieves(t *testing.T) {
	address := peertest.FreeAddress(t)
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{
		AETitle: "PACS", Address: address, Modalities: map[string]string{"NODE": serve(t, address)},
	})
	var query struct{ Path string }
	pacs.JSON(t, "/modalities/NODE/query", map[string]any{
		"Level": "Study", "Query": map[string]string{"PatientName": "müller*", "ModalitiesInStudy": ""},
	}, &query)
	var answers []struct{ PatientName, ModalitiesInStudy string }
	pacs.JSON(t, query.Path+"/answers?expand&simplify", nil, &answers)
	if len(answers) != 1 || answers[0].PatientName != "Müller^Jörg" || answers[0].ModalitiesInStudy != `SEG\SR` {
		t.Errorf("Orthanc found %v", answers)
	}
	pacs.JSON(t, query.Path+"/retrieve", map[string]string{"TargetAet": "PACS"}, nil)
	equal(t, len(pacs.Instances(t)), 3)
}
