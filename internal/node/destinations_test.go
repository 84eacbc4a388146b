package node

import (
	"context"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// storeFunc is a PACS that takes any class.
type storeFunc func(context.Context, *dimse.StoreRequest) error

func (storeFunc) Accepts(_, _ string) bool { return true }

func (f storeFunc) Store(ctx context.Context, request *dimse.StoreRequest) error {
	return f(ctx, request)
}

// webPACS answers STOW-RS with what reply gives for each object, and returns its entry in the settings.
func webPACS(t *testing.T, more string, reply func(w http.ResponseWriter, object *dicom.Dataset)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
		part, err := multipart.NewReader(r.Body, parameters["boundary"]).NextPart()
		if err != nil {
			w.WriteHeader(http.StatusBadRequest)
		} else if file, err := dicom.Read(part); err == nil {
			reply(w, file.Dataset)
		}
	}))
	t.Cleanup(server.Close)
	return "{name: pacs, url: '" + server.URL + "', " + more + "}"
}

func listAsStored(w io.Writer, object *dicom.Dataset) {
	_, _ = fmt.Fprintf(w, `{"00081199": {"Value": [{"00081155": {"Value": [%q]}}]}}`, object.String(dicom.SOPInstanceUID))
}

func TestResultsGoBeforeForwardedScans(t *testing.T) {
	s, p := newSite(t), newPACS(t)
	settings := oneScanner + "destinations: [" + p.entry("pacs", "send: [sr, source]") + "]"
	s.run("%s", settings)
	for _, seed := range []string{"a", "b", "c"} {
		s.reach(s.send("CBCT", scan(seed, "jaws", 16)), admin.Delivering, 1)
	}
	s.stop()
	p.start(t)
	s.run("%s", settings)
	p.await(t, 3*17, "")
	if first := slices.IndexFunc(p.held(""), func(o *dicom.Dataset) bool {
		return o.String(dicom.SeriesDescription) == "jaws"
	}); first != 3 {
		t.Errorf("%d of 3 reports came before the first slice", first)
	}
}

// The pauses are so long that whatever waits for one never arrives.
func TestAScanThatADestinationCannotTakeHoldsUpNoOther(t *testing.T) {
	const send = "send: [sr, source]"
	for fault, start := range map[string]func(t *testing.T, p *pacs, fails func(*dicom.Dataset) bool) string{
		"HTTP 500": func(t *testing.T, p *pacs, fails func(*dicom.Dataset) bool) string {
			return webPACS(t, send, func(w http.ResponseWriter, object *dicom.Dataset) {
				if fails(object) {
					w.WriteHeader(http.StatusInternalServerError)
					return
				}
				p.keep(object)
				listAsStored(w, object)
			})
		},
		"an abort": func(t *testing.T, p *pacs, fails func(*dicom.Dataset) bool) string {
			return p.serve(t, storeFunc(func(_ context.Context, request *dimse.StoreRequest) error {
				object := must.Get(dicom.Decode(request.Data, request.Syntax))
				if fails(object) {
					panic("The server aborts the association.")
				}
				p.keep(object)
				return nil
			})).entry("pacs", send)
		},
		"silence": func(t *testing.T, p *pacs, fails func(*dicom.Dataset) bool) string {
			return p.serve(t, storeFunc(func(_ context.Context, request *dimse.StoreRequest) error {
				object := must.Get(dicom.Decode(request.Data, request.Syntax))
				if fails(object) {
					<-t.Context().Done()
				}
				p.keep(object)
				return nil
			})).entry("pacs", send)
		},
	} {
		t.Run(fault, func(t *testing.T) {
			s, p := newSite(t), newPACS(t)
			s.run(oneScanner+"delivery: {retry_after: 1h, retry_max: 1h, timeout: 2s}\ndestinations: [%s]",
				start(t, p, func(o *dicom.Dataset) bool { return o.String(dicom.SeriesDescription) == "poison" }))
			s.send("CBCT", scan("a", "poison", 16))
			s.Await(1, "put off a series")
			s.send("CBCT", scan("b", "jaws", 16))
			p.await(t, 2, "sr")
			p.await(t, 16, "jaws")
			peertest.Eventually(t, "that only the one scan is owed", func() bool { return s.debts()[0].Objects == 16 })
			if reason := s.debts()[0].Reason; strings.Contains(reason, "delivery.timeout") != (fault == "silence") {
				t.Errorf("the reason is %q", reason)
			}
		})
	}
}

func TestAScanOnWhichADestinationHangsHoldsUpNoResult(t *testing.T) {
	s, p, hangs := newSite(t), newPACS(t), make(chan struct{})
	hang := sync.OnceFunc(func() { close(hangs) })
	p.serve(t, storeFunc(func(ctx context.Context, request *dimse.StoreRequest) error {
		if request.ClassUID == dicom.CTImageStorage {
			hang()
			<-t.Context().Done()
		}
		return p.Store(ctx, request)
	}))
	s.run(oneScanner+"drain: 1ms\ndelivery: {timeout: 1h}\ndestinations: [%s]", p.entry("pacs", "send: [sr, source]"))
	s.send("CBCT", scan("a", "jaws", 16))
	<-hangs
	s.send("CBCT", scan("b", "jaws", 16))
	p.await(t, 2, "sr")
}

func TestASlowDestinationGetsOneCopyOnceTheWaitIsLongEnough(t *testing.T) {
	s := newSite(t)
	var copies atomic.Int32
	entry := webPACS(t, "send: [sr]", func(w http.ResponseWriter, object *dicom.Dataset) {
		copies.Add(1)
		time.Sleep(time.Second)
		listAsStored(w, object)
	})
	const settings = oneScanner + "delivery: {retry_after: 1h, retry_max: 1h, timeout: %s}\ndestinations: [%s]"
	id := s.run(settings, "500ms", entry).send("CBCT", scan("a", "jaws", 16))
	s.Await(1, "raise delivery.timeout")
	s.run(settings, "1m", entry).reach(id, admin.Delivered, 1)
	if copies.Load() != 2 {
		t.Errorf("%d copies were sent, want one under each setting", copies.Load())
	}
}

func TestAlreadyStoredCountsAsDelivered(t *testing.T) {
	s, p := newSite(t), newPACS(t).start(t)
	p.setRefusal(func(string) error { return &dimse.StatusError{Status: 0x0111} })
	reasons := map[string]int{"sr": 45070, "pdf": 273, "seg": 45071} // The last one means that it is still being written.
	web := webPACS(t, "send: [sr, pdf, seg]", func(w http.ResponseWriter, object *dicom.Dataset) {
		w.WriteHeader(http.StatusConflict)
		_, _ = fmt.Fprintf(w, `{"00081198": {"Value": [{"00081155": {"Value": [%q]}, "00081197": {"Value": [%d]}}]}}`,
			object.String(dicom.SOPInstanceUID), reasons[object.String(dicom.SeriesDescription)])
	})
	s.run(oneScanner+"destinations: [%s, %s]", p.entry("old", ""), web).send("CBCT", scan("a", "jaws", 16))
	s.Await(1, "destination=old", "msg=delivered", "objects=5")
	s.Await(1, "destination=pacs", "msg=delivered", "objects=2")
	if debts := s.debts(); len(debts) != 1 || debts[0].Objects != 1 {
		t.Errorf("still owed: %+v", debts)
	}
}
