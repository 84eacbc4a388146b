// Package fetch finds CT studies in a PACS, and retrieves them one at a time while the node has nothing else to do.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// searchTimeout bounds a search, for which somebody is waiting.
const searchTimeout = 5 * time.Minute

// Config is what a Fetcher works with.
type Config struct {
	Settings func() *conf.Settings
	Dir      *datadir.Dir
	Index    *index.Index
	Spool    *spool.Spool
	Log      *slog.Logger
	// Receiver returns what stores one series from a PACS.
	Receiver func(ctx context.Context, sender spool.Sender, from conf.Address) *intake.Receiver
	// Doubt says why an unsettled series waits for longer than the quiet time, or returns "".
	Doubt func(scanID string) string
}

// Fetcher is safe for concurrent use.
type Fetcher struct {
	Config
	kicked chan struct{}

	mu      sync.Mutex
	waits   map[int64]string // why each fetch does not go on, by its number
	current *attempt         // nil between studies
	asked   map[asking]time.Time
}

// Open returns a Fetcher that knows what a PACS may still send of an earlier run's request.
func Open(ctx context.Context, config Config) (*Fetcher, error) {
	f := &Fetcher{Config: config, kicked: make(chan struct{}, 1), waits: map[int64]string{}, asked: map[asking]time.Time{}}
	studies, err := f.Index.AskedStudies(ctx, time.Now().Add(-lateTime))
	for _, s := range studies {
		d, _ := peers.Destination(f.Settings(), s.Destination)
		f.asked[asking{string(d.AETitle), s.StudyUID}] = s.Asked.Time
	}
	return f, err
}

// Request asks for the studies that a search finds in a destination.
type Request struct {
	Destination string `json:"destination"`
	Search
	DryRun  bool `json:"dry_run,omitempty"`
	Deliver bool `json:"deliver,omitempty"` // without it, the results stay on the node
}

// Found is the answer to a Request.
type Found struct {
	Fetch   int64   `json:"fetch,omitempty"` // 0 for a dry run, and if there is nothing to retrieve
	Studies []Study `json:"studies"`
}

// Missing counts the studies that the node lacks.
func (f Found) Missing() int {
	return len(slices.DeleteFunc(slices.Clone(f.Studies), func(s Study) bool { return s.OnNode }))
}

// Unanswered is a search that the PACS did not answer.
type Unanswered struct{ error }

// Start searches, and unless it is a dry run, returns once the studies to retrieve are on disk. The error may be an
// Invalid or an Unanswered.
func (f *Fetcher) Start(ctx context.Context, actor string, r Request) (found Found, err error) {
	if r.Search, err = r.checked(); err != nil {
		return found, err
	}
	d, pacs, err := f.remote(r.Destination)
	if err != nil {
		return found, err
	}
	found.Studies, err = f.search(ctx, pacs, r.Search)
	if _, invalid := errors.AsType[Invalid](err); invalid {
		return found, err
	} else if err != nil {
		return found, Unanswered{f.explain(d, err)}
	}
	if r.DryRun || found.Missing() == 0 {
		return found, nil
	}
	studies := make([]index.FetchStudy, len(found.Studies))
	for i, s := range found.Studies {
		if studies[i] = (index.FetchStudy{StudyUID: s.UID, State: index.FetchWaiting}); s.OnNode {
			studies[i].State = index.FetchSkipped
		}
	}
	defer f.Kick()
	found.Fetch, err = f.Index.AddFetch(ctx, index.Fetch{Destination: d.Name, Deliver: r.Deliver, Actor: actor}, studies)
	return found, err
}

func (f *Fetcher) search(ctx context.Context, pacs dimse.Remote, s Search) ([]Study, error) {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	studies, err := findStudies(ctx, pacs, s)
	for i := 0; err == nil && i < len(studies); i++ {
		// Only a study of which the node has something is worth a second query now.
		var have []string
		if have, err = f.seriesOnNode(ctx, studies[i].UID); have != nil {
			var lacking []series
			lacking, err = f.lacking(ctx, pacs, studies[i].UID)
			studies[i].OnNode = len(lacking) == 0
		}
	}
	return append([]Study{}, studies...), err
}

// seriesOnNode includes those that a scanner is still sending.
func (f *Fetcher) seriesOnNode(ctx context.Context, study string) (uids []string, err error) {
	for _, p := range f.Spool.Active() {
		if header := spool.Header(f.Dir, p.Sample, ""); !lifecycle.IsFetched(p.Sender) &&
			header.String(dicom.StudyInstanceUID) == study {
			uids = append(uids, header.String(dicom.SeriesInstanceUID))
		}
	}
	settled, err := f.Index.SeriesOnNode(ctx, study)
	return append(uids, settled...), err
}

// lacking lists the CT series of a study that the PACS has and the node has not.
func (f *Fetcher) lacking(ctx context.Context, pacs dimse.Remote, study string) ([]series, error) {
	all, err := findSeries(ctx, pacs, study)
	if err != nil {
		return nil, err
	}
	have, err := f.seriesOnNode(ctx, study)
	return slices.DeleteFunc(all, func(s series) bool { return slices.Contains(have, s.uid) }), err
}

// Sources names the destinations from which studies can be fetched.
func Sources(s *conf.Settings) (names []string) {
	for _, d := range s.Destinations {
		if d.Address != "" {
			names = append(names, d.Name)
		}
	}
	return names
}

func (f *Fetcher) remote(name string) (conf.Destination, dimse.Remote, error) {
	settings := f.Settings()
	d, _ := peers.Destination(settings, name)
	if d.Address == "" {
		return d, dimse.Remote{}, Invalid(fmt.Sprintf(
			"%q is no destination with an AE title and an address; use one of %q", name, Sources(settings)))
	}
	pacs, err := delivery.Remote(settings, d.AETitle, d.Address, d.TLS)
	return d, pacs, err
}

// explain adds what to do about a search that fails.
func (f *Fetcher) explain(d conf.Destination, err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("it did not answer in time")
	}
	return fmt.Errorf("%s cannot be searched: %w; check that it runs, and that it lets %s query and retrieve", d.Name, err,
		f.Settings().DICOM.AETitle)
}

// Progress is how far a fetch has come.
type Progress struct {
	ID          int64     `json:"id"`
	Destination string    `json:"destination"`
	Deliver     bool      `json:"deliver"`
	By          string    `json:"by"`
	Created     time.Time `json:"created"`
	// These count its studies. It has ended when none is waiting.
	Waiting   int `json:"waiting"`
	Fetched   int `json:"fetched"`
	Skipped   int `json:"skipped"`
	Failed    int `json:"failed"`
	Cancelled int `json:"cancelled"`
	// Doing says what it is doing or waiting for, until it has ended.
	Doing    string    `json:"doing,omitempty"`
	Failures []Failure `json:"failures,omitempty"` // the first 20
}

// Failure is a study that could not be retrieved.
type Failure struct {
	StudyUID string `json:"study_uid"`
	Reason   string `json:"reason"`
}

// Total counts all its studies.
func (p Progress) Total() int { return p.Waiting + p.Done() }

// Done counts those that are no longer waiting.
func (p Progress) Done() int { return p.Fetched + p.Skipped + p.Failed + p.Cancelled }

// List returns the fetches that are under way and the last that have ended, the newest first.
func (f *Fetcher) List(ctx context.Context) (all []Progress, err error) {
	fetches, err := f.Index.Fetches(ctx)
	for _, stored := range fetches {
		p := Progress{
			ID: stored.Number, Destination: stored.Destination, Deliver: stored.Deliver, By: stored.Actor,
			Created: stored.Created.Time, Waiting: stored.Waiting, Fetched: stored.Fetched, Skipped: stored.Skipped,
			Failed: stored.Failed, Cancelled: stored.Cancelled,
		}
		if p.Waiting > 0 {
			p.Doing = f.doing(p.ID)
		}
		failed, fault := f.Index.FailedStudies(ctx, p.ID, 20)
		for _, s := range failed {
			p.Failures = append(p.Failures, Failure{s.StudyUID, s.Reason})
		}
		all, err = append(all, p), cmp.Or(err, fault)
	}
	return all, err
}

func (f *Fetcher) doing(fetch int64) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	if a := f.current; a != nil && a.Fetch == fetch && a.received.Load() > 0 {
		return fmt.Sprintf("retrieving a study: %d images so far", a.received.Load())
	}
	return cmp.Or(f.waits[fetch], "waiting for its turn")
}

// Cancel ends a fetch, and reports whether it was under way. What has come stays on the node.
func (f *Fetcher) Cancel(ctx context.Context, id int64) (bool, error) {
	cancelled, err := f.Index.CancelFetch(ctx, id)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.current != nil && f.current.Fetch == id {
		f.current.cancel()
	}
	return cancelled, err
}
