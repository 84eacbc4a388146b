package fetch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/spool"
)

const (
	// silence is how long a PACS may take over a series without a word, as when it reads an archive.
	silence = 10 * time.Minute
	// straggling is how long to wait for each further image from a PACS that answers a C-MOVE before it has sent all.
	straggling = 10 * time.Second
	// lateTime is how long after a request that broke off a PACS may still be acting on it.
	lateTime = time.Hour
)

// classes are those that a series with the modality CT may hold.
var classes = []string{
	dicom.CTImageStorage, dicom.EnhancedCTImageStorage, dicom.LegacyConvertedEnhancedCTImageStorage,
	dicom.XRay3DCraniofacialImageStorage, dicom.SecondaryCaptureImageStorage,
}

// storable is the Accepts of a dimse.StoreHandler.
type storable struct{}

func (storable) Accepts(class, syntax string) bool {
	return dimse.IsStorageClass(class) && slices.Contains(dicom.Syntaxes(), syntax)
}

// A transfer takes one series, over any number of associations.
type transfer struct {
	storable
	series
	title   string // of the PACS
	attempt *attempt

	mu       sync.Mutex
	receiver *intake.Receiver // nil once it has ended
	stored   map[string]bool  // by UID
	fault    error            // the first of our own
}

var errLate = &dimse.StatusError{Status: dimse.StatusOutOfResources, Comment: "The retrieval of this study has ended"}

func (t *transfer) Store(ctx context.Context, request *dimse.StoreRequest) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.receiver == nil {
		return errLate
	}
	err := t.receiver.Store(ctx, request)
	if t.fault = cmp.Or(t.fault, err); err == nil {
		t.stored[request.InstanceUID] = true
		t.attempt.received.Add(1)
	}
	return err
}

func (t *transfer) count() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.stored)
}

func (t *transfer) whole() bool { return t.count() >= max(t.instances, 1) }

// end leaves a series that failed marked as possibly incomplete.
func (t *transfer) end(err error) error {
	if err == nil && !t.whole() {
		err = fmt.Errorf("the PACS sent %d of a series' %d images", t.count(), max(t.instances, 1))
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil && t.fault != nil {
		err = fmt.Errorf("an image could not be stored: %w", t.fault)
	}
	t.receiver.Closed(err)
	t.receiver = nil
	return err
}

// retrieve tries C-GET, which needs no way back to the node, and C-MOVE if that brings nothing.
func (f *Fetcher) retrieve(ctx context.Context, a *attempt, d conf.Destination, pacs dimse.Remote, s series) error {
	sender := spool.Sender{Name: lifecycle.FetchedFrom(pacs.CalledAE), Shadow: !a.Deliver}
	t := &transfer{
		series: s, title: pacs.CalledAE, attempt: a, receiver: f.Receiver(ctx, sender, d.Address), stored: map[string]bool{},
	}
	a.transfer.Store(t)
	defer a.transfer.Store(nil)
	pacs.Timeout = silence
	keys := encode(dicom.New().Set(dicom.QueryRetrieveLevel, "SERIES").Set(dicom.StudyInstanceUID, s.study).
		Set(dicom.SeriesInstanceUID, s.uid))
	getting := withoutComment(pacs.Get(ctx, keys, classes, int64(f.Settings().DICOM.MaxInstanceSize), t))
	if t.count() > 0 || ctx.Err() != nil {
		return t.end(getting)
	}
	if err := withoutComment(pacs.Move(ctx, keys, pacs.CallingAE)); err != nil {
		return t.end(fmt.Errorf("C-GET brought nothing (%w), and C-MOVE failed (%w); let the PACS allow one of them, "+
			"and for C-MOVE give it the address of %s", cmp.Or(getting, errNoImage), err, pacs.CallingAE))
	}
	for count, last := t.count(), time.Now(); !t.whole() && time.Since(last) < straggling && retry.Sleep(ctx, busyPause); {
		if t.count() > count {
			count, last = t.count(), time.Now()
		}
	}
	return t.end(nil)
}

var errNoImage = errors.New("no image")

// An asking is a study that a PACS has been asked for.
type asking struct{ title, study string }

// setAsked with the zero time records that all of the study has come.
func (f *Fetcher) setAsked(what asking, at time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.asked[what] = at
}

// expected returns the transfer in hand, or nil, and the studies that a caller has been asked for.
func (f *Fetcher) expected(caller string) (t *transfer, studies []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil {
		t = f.current.transfer.Load()
	}
	maps.DeleteFunc(f.asked, func(_ asking, at time.Time) bool { return time.Since(at) > lateTime })
	for what := range f.asked {
		if what.title == caller {
			studies = append(studies, what.study)
		}
	}
	return t, studies
}

// Intercept returns the handler for a known caller's C-STOREs, or nil if it may send none. What a C-MOVE brings goes to
// its fetch, and all else to live, which is nil unless the caller is a modality. So the results of a trial stay on the
// node even where the PACS also routes live scans to it.
func (f *Fetcher) Intercept(caller string, live dimse.StoreHandler) dimse.StoreHandler {
	if _, studies := f.expected(caller); live == nil && studies == nil {
		return nil
	}
	return interceptor{fetcher: f, caller: caller, live: live}
}

type interceptor struct {
	fetcher *Fetcher
	caller  string
	live    dimse.StoreHandler
}

func (i interceptor) Accepts(class, syntax string) bool {
	if i.live == nil {
		return storable{}.Accepts(class, syntax)
	}
	return i.live.Accepts(class, syntax)
}

func (i interceptor) Store(ctx context.Context, request *dimse.StoreRequest) error {
	if t, studies := i.fetcher.expected(i.caller); t != nil || studies != nil {
		// The start of the data set is read twice. One that cannot be read is for its receiver to refuse.
		const mostRead = 16 << 20
		var start bytes.Buffer
		header, _ := dicom.DecodeUntil(io.TeeReader(io.LimitReader(request.Data, mostRead), &start), request.Syntax,
			dicom.SeriesInstanceUID)
		request.Data = io.MultiReader(&start, request.Data)
		switch study := header.String(dicom.StudyInstanceUID); {
		case t != nil && study == t.study && (i.caller == t.title || header.String(dicom.SeriesInstanceUID) == t.uid):
			return t.Store(ctx, request)
		case slices.Contains(studies, study):
			return errLate
		}
	}
	if i.live == nil {
		return &dimse.StatusError{Status: dimse.StatusProcessingFailure, Comment: "This object was not asked for"}
	}
	return i.live.Store(ctx, request)
}
