package node

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestASeriesIsCompleteOnceItsSenderMovesOn(t *testing.T) {
	n, p := startPair(t, "dicom: {quiet: 300ms, incomplete_after: 1h}\nmodalities: [{ae_title: CBCT}]", "")
	// The sender takes turns between b and c, so that leaving one of them says nothing.
	a, b, c := scan("a", "jaws", 16), scan("b", "jaws", 40), scan("c", "jaws", 40)
	open := must.Get(offer(t.Context(), n, "CBCT", slices.Concat(a, b[:1], c[:1], b[1:20], c[1:20])))
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 16 || r.PossiblyIncomplete {
		t.Errorf("%+v", r)
	}
	push(t, n, "CBCT", scan("d", "jaws", 17)) // Its report shows that the quiet time has passed again.
	if r := requestOf(p.await(t, 2, "sr")); len(r.Instances) != 17 || n.Count("job queued") != 2 {
		t.Errorf("a pause gave a report of half a scan: %+v", r)
	}
	must.Do(open.Close())
	p.await(t, 4, "sr")
}

func TestASeriesWaitsWhileMoreOfItsStudyFollows(t *testing.T) {
	n, p := startPair(t, "dicom: {quiet: 1s, incomplete_after: 1h}\nmodalities: [{ae_title: CBCT}]", "")
	open := must.Get(offer(t.Context(), n, "CBCT", scan("a", "coarse", 16)))
	for _, image := range scan("a", "fine", 30) {
		time.Sleep(50 * time.Millisecond)
		must.Get(open.Store(t.Context(), instanceOf(image)))
	}
	must.Do(open.Close())
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 30 {
		t.Errorf("the first report is of %d slices", len(r.Instances))
	}
}

func TestASilentSenderGetsItsReportInTime(t *testing.T) {
	for name, idle := range map[string]string{"on a live association": "1h", "after it was cut off": "300ms"} {
		t.Run(name, func(t *testing.T) {
			const wait = 1500 * time.Millisecond
			n, p := startPair(t, fmt.Sprintf(
				"dicom: {quiet: 100ms, incomplete_after: %v, idle_timeout: %s}\nmodalities: [{ae_title: CBCT}]", wait, idle), "")
			started := time.Now()
			open := must.Get(offer(t.Context(), n, "CBCT", scan("a", "jaws", 16)))
			defer abort(open)
			if r := requestOf(p.await(t, 1, "sr")); r.PossiblyIncomplete || time.Since(started) < wait {
				t.Errorf("after %v: %+v", time.Since(started), r)
			}
		})
	}
}

func TestASenderThatWasCutOffMayGoOn(t *testing.T) {
	n, p := startPair(t,
		"dicom: {quiet: 100ms, incomplete_after: 1h, idle_timeout: 500ms}\nmodalities: [{ae_title: CBCT}]", "")
	images := scan("a", "jaws", 40)
	defer abort(must.Get(offer(t.Context(), n, "CBCT", images[:20])))
	n.Await(1, "waiting for the rest")
	push(t, n, "CBCT", images[20:])
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 40 || r.PossiblyIncomplete {
		t.Errorf("%+v", r)
	}
}

// committer stores the files of a folder, asks for their commitment, and prints the report before it releases.
const committer = `
import pathlib, queue, sys
import pydicom
from pynetdicom import AE, evt
from pynetdicom.sop_class import CTImageStorage, StorageCommitmentPushModel as Push

reports = queue.Queue()
def report(event):
    reports.put(event.event_information)
    return 0, None

ae = AE("CBCT")
ae.add_supported_context(Push, scu_role=False, scp_role=True)
ae.add_requested_context(Push)
ae.add_requested_context(CTImageStorage, pydicom.uid.ExplicitVRLittleEndian)
ae.start_server(("127.0.0.1", int(sys.argv[2])), block=False, evt_handlers=[(evt.EVT_N_EVENT_REPORT, report)])
association = ae.associate("127.0.0.1", int(sys.argv[1]), ae_title="DENTINEL")
for folder in sys.argv[3:]:
    request = pydicom.Dataset()
    request.TransactionUID, request.ReferencedSOPSequence = pydicom.uid.generate_uid(), []
    for image in map(pydicom.dcmread, sorted(pathlib.Path(folder).iterdir())):
        assert association.send_c_store(image).Status == 0
        item = pydicom.Dataset()
        item.ReferencedSOPClassUID, item.ReferencedSOPInstanceUID = image.SOPClassUID, image.SOPInstanceUID
        request.ReferencedSOPSequence.append(item)
    assert association.send_n_action(request, 1, Push, "1.2.840.10008.1.20.1.1")[0].Status == 0
    answer = reports.get(timeout=50)
    print(len(answer.get("ReferencedSOPSequence", [])), len(answer.get("FailedSOPSequence", [])))
association.release()
ae.shutdown()
`

func TestCommitmentBeforeTheReleaseCoversWhatADestinationHolds(t *testing.T) {
	python, scanner := peertest.Python(t, "pynetdicom"), peertest.FreeAddress(t)
	n, p := startPair(t, fmt.Sprintf("dicom: {quiet: 100ms, incomplete_after: 1h, storage_commitment: {enabled: true}}\n"+
		"modalities: [{ae_title: CBCT, address: %q}]", scanner), "send: [sr, source]")
	args := []string{"-c", committer, peertest.Port(n.Address), peertest.Port(scanner)}
	sound, oneUID := scan("a", "jaws", 16), scan("b", "jaws", 20)
	for _, image := range oneUID {
		image.Set(dicom.SOPInstanceUID, "1.2.3")
	}
	for _, images := range [][]*dicom.Dataset{sound, oneUID} {
		args = append(args, t.TempDir())
		for i, image := range images {
			must.Do(os.WriteFile(filepath.Join(args[len(args)-1], fmt.Sprint(100+i)), encode(image), 0o600))
		}
	}
	if got := peertest.Run(t, python, args...); got != "16 0\n0 20\n" {
		t.Errorf("committed and failed:\n%s", got)
	}
	if r := requestOf(p.await(t, 2, "sr")); len(r.Instances) != 20 || r.PossiblyIncomplete {
		t.Errorf("with one UID on all slices: %+v", r)
	}
	slices.Reverse(oneUID)
	push(t, n, "CBCT", oneUID)
	n.Await(1, "came again unchanged")
}

func TestASeriesUIDForEachSliceGivesOneResult(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	images := scan("a", "jaws", 40)
	for i, image := range images {
		image.Set(dicom.SeriesInstanceUID, fmt.Sprint("1.2.", i))
	}
	push(t, n, "CBCT", images[:36])
	if !says(p.await(t, 1, notice), "one series UID") {
		t.Error("the notice does not name the cause")
	}
	push(t, n, "CBCT", images[36:])
	push(t, n, "CBCT", of("Other^Patient", "2", scan("a", "of another patient", 16)[:1]))
	n.Await(39, "series skipped")
	p.await(t, 2, notice)
	if n.Count("job queued") != 2 {
		t.Errorf("%d jobs, want one for each patient", n.Count("job queued"))
	}
}

var manySeries = flag.Int("series", 120, "how many series the test of a large study sends")

// With -v and -series 2000 it gives the times in the docs.
func TestManySeriesInOneStudyCostNoMoreThanInSeparateOnes(t *testing.T) {
	t.Parallel()
	cost := func(study func(i int) int) time.Duration {
		n := anotherNode(t).Configure("%s", strings.Replace(oneScanner, "100ms", "300ms", 1)).Start()
		var images []*dicom.Dataset
		for i := range *manySeries {
			images = append(images, scan(fmt.Sprint(study(i)), fmt.Sprint(i), 1)[0].Set(dicom.ImageType, "LOCALIZER"))
		}
		push(t, n, "CBCT", images)
		n.Await(*manySeries, "series skipped")
		return n.CPUTime()
	}
	together, apart := cost(func(int) int { return 0 }), cost(func(i int) int { return i })
	if t.Logf("%v in one study, and %v in separate ones", together, apart); together > 2*apart {
		t.Fail()
	}
}
