package node

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats-server/v2/server"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

func TestStrangersAreRejectedWithALineThatHelps(t *testing.T) {
	n, _ := startPair(t, "modalities: [{ae_title: CBCT, host: localhost}, {ae_title: FAR, host: 127.9.9.0/24}]", "")
	for _, c := range []struct {
		calling, called string
		want            error
		line            string
	}{
		{"CBCT", "DENTINAL", dimse.ErrCalledAE, "expected DENTINEL"},
		{"cbct", "DENTINEL", dimse.ErrCallingAE, "expected one of [CBCT FAR PACS]"},
		{"FAR", "DENTINEL", dimse.ErrCallingAE, "expected it from [127.9.9.0/24]"},
	} {
		if err := (dimse.Remote{Address: n.Address, CallingAE: c.calling, CalledAE: c.called}).Echo(t.Context()); !errors.Is(
			err, c.want) {
			t.Errorf("%+v: %v", c, err)
		}
		n.Await(1, "calling_ae="+c.calling, "called_ae="+c.called, "127.0.0.1", c.line)
	}
	if _, err := offer(t.Context(), n, "PACS", scan("a", "jaws", 1)); !errors.Is(err, dimse.ErrNotAccepted) {
		t.Errorf("a destination that is no modality stored: %v", err)
	}
	push(t, n, "CBCT", scan("a", "jaws", 1))
}

func TestAPeerThatHangsLeavesRoomForOthers(t *testing.T) {
	n := newNode(t).Configure("dicom: {max_associations: 4}\nmodalities: [{ae_title: HUNG}, {ae_title: CBCT}]").Start()
	image := scan("a", "jaws", 1)
	var hung *dimse.Client
	for range 3 {
		hung = must.Get(offer(t.Context(), n, "HUNG", image))
	}
	if _, err := offer(t.Context(), n, "HUNG", image); !errors.Is(err, dimse.ErrBusy) {
		t.Errorf("a fourth association: %v", err)
	}
	for _, title := range []string{"CBCT", "HUNG"} {
		peertest.Eventually(t, "room for "+title, func() bool {
			return dimse.Remote{Address: n.Address, CallingAE: title, CalledAE: "DENTINEL"}.Echo(t.Context()) == nil
		})
		must.Do(hung.Close())
	}
}

func status(err error) dimse.Status {
	if answer, ok := errors.AsType[*dimse.StatusError](err); ok {
		return answer.Status
	}
	return dimse.StatusSuccess
}

func TestWhatCannotBeStoredIsRefused(t *testing.T) {
	n := newNode(t).Configure("dicom: {max_instance_size: 10kB}\nmodalities: [{ae_title: CBCT}]").Start()
	if _, err := offer(t.Context(), n, "CBCT",
		[]*dicom.Dataset{scan("a", "jaws", 1)[0].Delete(dicom.SeriesInstanceUID)}); status(err) !=
		dimse.StatusDataSetMismatch {
		t.Errorf("without a series: %v", err)
	}
	if _, err := offer(t.Context(), n, "CBCT", scan("a", "jaws", 100)[:1]); err == nil {
		t.Error("an instance over the limit was stored")
	}
	if code, _ := n.Get("/readyz"); code != http.StatusOK {
		t.Errorf("/readyz: %d", code)
	}

	n.Stop(syscall.SIGTERM)
	n.Configure(oneScanner + "storage: {reserve: 1EB}").Start()
	if _, err := offer(t.Context(), n, "CBCT", scan("a", "jaws", 1)); status(err) != dimse.StatusOutOfResources {
		t.Errorf("inside the reserve: %v", err)
	}
	alive, _ := n.Get("/healthz")
	if ready, why := n.Get("/readyz"); alive != http.StatusOK || ready != http.StatusServiceUnavailable ||
		!strings.Contains(why, "storage.reserve") {
		t.Errorf("/healthz %d, /readyz %d %s", alive, ready, why)
	}
}

func TestAFailedStartIsOneLine(t *testing.T) {
	running := newNode(t).Configure(oneScanner).Start()
	folder := func(name, content string, subfolders ...string) string {
		dir := t.TempDir()
		must.Do(os.MkdirAll(filepath.Join(dir, filepath.Join(subfolders...)), 0o700))
		must.Do(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		return fmt.Sprintf("data_dir: %q", dir)
	}
	for want, prepare := range map[string]func(*nodetest.Node){
		"another port in dicom.listen": func(n *nodetest.Node) { n.Configure(oneScanner).Address = running.Address },
		"another port in http.listen":  func(n *nodetest.Node) { n.Configure(oneScanner).HTTP = running.HTTP },
		"another node is using": func(n *nodetest.Node) {
			n.Configure("data_dir: %q", filepath.Join(running.Dir, "data"))
		},
		"install a newer dentinel": func(n *nodetest.Node) {
			n.Configure("%s", folder("dentinel.json", `{"format": 99, "id": "X"}`))
		},
		"index.db is missing": func(n *nodetest.Node) {
			n.Configure("%s", folder("dentinel.json", `{"format": 1, "id": "X"}`, "results", "a"))
		},
		"is no data folder":        func(n *nodetest.Node) { n.Configure("%s", folder("work", "somebody's")) },
		"that this user may write": func(n *nodetest.Node) { n.Configure("data_dir: settings.yaml/data") },
		"no runtime at /nowhere":   func(n *nodetest.Node) { n.Configure("analysis: {onnxruntime: /nowhere}") },
	} {
		n := anotherNode(t)
		prepare(n)
		n.Launch()
		if exit := n.Wait(); exit != 1 || n.Count() != 1 || n.Count(want) != 1 {
			t.Errorf("want %q, got status %d and %s", want, exit, n.Log())
		}
	}
}

func TestNoDestinationAndNoObjectHoldsBackAnother(t *testing.T) {
	n := newNode(t)
	mute, down, picky := peertest.Listen(t), newPACS(t), newPACS(t).start(t)
	picky.setRefusal(func(class string) error {
		return map[string]error{
			dicom.SegmentationStorage:          dimse.ErrNotAccepted,
			dicom.EncapsulatedPDFStorage:       &dimse.StatusError{Status: dimse.StatusOutOfResources},
			dicom.SecondaryCaptureImageStorage: &dimse.StatusError{Status: dimse.StatusSubOperationsWarning},
		}[class]
	})
	settings := oneScanner + "destinations: [" + picky.entry("picky", "") + ", %s]"
	n.Configure(settings, (&pacs{address: mute.Addr().String()}).entry("mute", "")+", "+down.entry("down", "")).Start()
	push(t, n, "CBCT", append(scan("a", "jaws", 16), scan("b", "jaws", 16)...))
	picky.await(t, 2, "sr")
	picky.await(t, 2, "text_sr")
	n.Await(2, "destination=picky", "msg=delivered", "objects=3")
	n.Await(4, "destination=picky", "still owed")
	picky.setRefusal(func(class string) error {
		return map[string]error{
			dicom.EncapsulatedPDFStorage: &dimse.StatusError{Status: dimse.StatusDataSetMismatch, Comment: patientID},
		}[class]
	})
	n.Await(1, "destination=picky", "still owed", "pdf:", "A900")
	picky.setRefusal(nil)
	picky.await(t, 2, "seg")
	picky.await(t, 2, "pdf")
	if len(picky.held("image")) > 0 {
		t.Error("an object that got a warning was sent again")
	}

	n.Stop(syscall.SIGKILL)
	n.Configure(settings, down.entry("down", "send: [sr, pdf]")).Start()
	n.Await(1, "not in the settings", "destination=mute", "objects=10")
	down.start(t).await(t, 4, "")
	peertest.Eventually(t, "that only the removed destination is owed anything", func() bool {
		var status admin.Status
		return ask(n, "status", "", &status) == nil && len(status.Debts) == 1
	})
	if len(down.held("sr")) != 2 || len(down.held("pdf")) != 2 || len(down.held("")) != 4 {
		t.Error("what is no longer in send was sent")
	}
}

func TestSIGTERMLetsAnAssociationFinish(t *testing.T) {
	n, p := startPair(t, oneScanner, "")
	images := scan("a", "jaws", 16)
	client := must.Get(offer(t.Context(), n, "CBCT", images[:15]))
	last := filepath.Join(t.TempDir(), "last.dcm")
	must.Do(os.WriteFile(last, encode(images[15]), 0o600))
	instance := must.Get(dimse.FileInstance(last))
	n.Signal(syscall.SIGTERM)
	for n.Count("stopping") == 0 {
		must.Get(client.Store(t.Context(), instance))
	}
	must.Get(client.Store(t.Context(), instance))
	must.Do(client.Close())
	if exit := n.Wait(); exit != 0 {
		t.Errorf("exit status %d", exit)
	}
	n.Start()
	if r := requestOf(p.await(t, 1, "sr")); len(r.Instances) != 16 || r.PossiblyIncomplete {
		t.Errorf("%+v", r)
	}
}

func TestAChildEndsWithItsNodeAndItsJobResumes(t *testing.T) {
	n, p := startPair(t, oneScanner+"drain: 100ms", "")
	push(t, n, "CBCT", scan("a", "hang", 16))
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGKILL, syscall.SIGTERM} {
		var pid []byte
		peertest.Eventually(t, "a child", func() bool {
			for _, path := range must.Get(filepath.Glob(filepath.Join(n.Dir, "data/work/*/pid"))) {
				pid, _ = os.ReadFile(path)
			}
			return len(pid) > 0
		})
		n.Stop(signal)
		peertest.Eventually(t, "the child's end", func() bool {
			stat, err := os.ReadFile("/proc/" + string(pid) + "/stat")
			return err != nil || strings.Contains(string(stat), ") Z ")
		})
		n.Start()
	}
	n.Await(5, "msg=analysing")
	if len(p.held("")) > 0 {
		t.Error("a stop of the node was held against the scan")
	}
}

func TestAnExternalNATSServerMayComeLateAndLoseEverything(t *testing.T) {
	address := peertest.FreeAddress(t)
	startNATS := func() *server.Server {
		host, port, _ := net.SplitHostPort(address)
		s := must.Get(server.NewServer(&server.Options{
			Host: host, Port: must.Get(strconv.Atoi(port)), Username: "node", Password: "Odalys",
			JetStream: true, StoreDir: t.TempDir(), NoSigs: true, NoLog: true,
		}))
		s.Start()
		t.Cleanup(s.Shutdown)
		return s
	}
	n, p := startPair(t, oneScanner+"nats: {url: 'nats://node:Odalys@"+address+"'}", "")
	for i, seed := range []string{"a", "b"} {
		push(t, n, "CBCT", scan(seed, "jaws", 16))
		n.Await(i+1, "job queued")
		if code, why := n.Get("/readyz"); code != http.StatusServiceUnavailable || !strings.Contains(why, "NATS") {
			t.Errorf("/readyz without NATS: %d %s", code, why)
		}
		s := startNATS()
		p.await(t, 5*(i+1), "")
		s.Shutdown()
		s.WaitForShutdown()
	}
}
