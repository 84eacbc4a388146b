// Package review lets a reporter correct a model's record and sign the report, and counts the corrections.
package review

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"hash/crc32"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"time"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/node/admin"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// The files that a signed revision has beside those of any job.
const (
	MachineFile = "machine.json" // the model's record
	ReviewFile  = "review.json"  // the edits, each with its author, and the signature
)

// The reasons for which a review is refused. Each also matches one of admin's errors.
var (
	ErrStale = admin.Fail(admin.ErrConflict,
		"the report has changed since it was loaded; look at it again, then repeat what still applies")
	ErrSigned   = admin.Fail(admin.ErrConflict, "the report is signed already; correct it first to sign an amendment")
	ErrNoReport = admin.Fail(admin.ErrNotFound, "this scan has no report to review")
	ErrInvalid  = admin.ErrInvalid
)

func invalid(format string, args ...any) error {
	return admin.Fail(admin.ErrInvalid, format, args...)
}

// Person is a reporter.
type Person struct {
	Account string `json:"account"`
	Name    string `json:"name,omitempty"` // in full, as reports give it; the account if empty
	Address string `json:"-"`              // for the audit log
}

func (p Person) name() string {
	return cmp.Or(strings.Join(strings.Fields(cleanText(p.Name)), " "), p.Account)
}

func (p Person) actor() admin.Actor { return admin.Actor{Name: p.Account, Address: p.Address} }

// Signature says who signed, and when.
type Signature struct {
	By   Person    `json:"by"`
	Time time.Time `json:"time"`
}

// Draft is a report as its review stands.
type Draft struct {
	Job string `json:"job"`
	// Version changes with each edit and each revision. Whoever changes the draft must name the one that they saw.
	Version    int             `json:"version"`
	Original   evidence.Record `json:"original"`
	Record     evidence.Record `json:"record"`
	Report     report.Report   `json:"report"`
	Findings   []Item          `json:"findings"`
	Remarks    []Remark        `json:"remarks,omitempty"`
	Impression Words           `json:"impression"`
	// Changes are those that a signature would now make.
	Changes []Change `json:"changes,omitempty"`
	Edits   int      `json:"edits"`
	// Undo and Redo name the edit that each account would take back, and make again.
	Undo   map[string]string `json:"undo,omitempty"`
	Redo   map[string]string `json:"redo,omitempty"`
	Editor string            `json:"editor,omitempty"`
	Edited time.Time         `json:"edited,omitzero"`
	// Signed is nil again once a signed report has edits that are not signed. Amends then names the signature that they
	// would replace.
	Signed *Signature `json:"signed,omitempty"`
	Amends *Signature `json:"amends,omitempty"`
}

// Service corrects and signs a node's reports. A node must have only one, since its locks order the changes to each
// report.
type Service struct {
	node  *admin.API
	locks [32]sync.Mutex // by a hash of the study, within which reports replace each other
}

// NewService returns the review service of a node.
func NewService(node *admin.API) *Service { return &Service{node: node} }

// versionsPerRevision keeps an edit that was meant for one revision of a scan from fitting the next.
const versionsPerRevision = 1_000_000

// A jobReview is a job with its review.
type jobReview struct {
	job     admin.Job
	folder  string
	machine evidence.Record
	signed  history // empty unless the job is a signed revision
	history
	version int
}

func (s *Service) load(ctx context.Context, id string) (r jobReview, err error) {
	if r.job, err = s.node.Scans.Job(ctx, id); err != nil {
		return r, err
	}
	if r.job.Revision == 0 {
		return r, ErrNoReport
	}
	r.folder, err = s.node.Scans.Folder(ctx, r.job.ID, analyze.EvidenceFile, analyze.ReportFile, analyze.PublishedFile,
		analyze.SourceFile, MachineFile, ReviewFile)
	if err != nil {
		return r, err
	}
	if r.job.SignedBy == "" {
		err = analyze.ReadJSON(r.folder, analyze.EvidenceFile, &r.machine)
	} else {
		err = errors.Join(analyze.ReadJSON(r.folder, MachineFile, &r.machine),
			analyze.ReadJSON(r.folder, ReviewFile, &r.signed))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return r, ErrNoReport
	} else if err != nil {
		return r, err
	}
	var saved []byte
	if r.version, saved, err = s.node.Node.Index.Review(ctx, r.job.ID); err != nil || saved != nil {
		return r, cmp.Or(err, json.Unmarshal(saved, &r.history))
	}
	r.history, r.version = r.signed, r.job.Revision*versionsPerRevision
	return r, nil
}

// isSigned holds for a signed revision with no further edit.
func (r jobReview) isSigned() bool {
	return r.signed.Signed != nil && r.shared(r.signed) == max(len(r.Steps), len(r.signed.Steps))
}

func (r jobReview) draft() (Draft, error) {
	c, unsigned := creditOf(r.machine, r.Steps), r.Steps[r.shared(r.signed):]
	d := Draft{
		Job: r.job.ID, Version: r.version, Original: r.machine, Impression: c.impression, Edits: len(r.Steps),
		Undo: lastNames(unsigned), Redo: lastNames(r.Undone), Editor: r.Editor, Edited: r.Edited,
	}
	d.Record, d.Findings = c.record()
	d.Remarks = slices.DeleteFunc(slices.Clone(c.remarks), func(remark Remark) bool { return !remark.stands(d.Record) })
	if !r.isSigned() {
		d.Amends, d.Report, d.Changes = r.signed.Signed, c.report(d.Record, Person{}, r.signed), c.since(r.signed.Steps)
		return d, nil
	}
	for i := range d.Findings {
		if d.Findings[i].Verdict == Undecided {
			d.Findings[i].Verdict = Accepted
		}
	}
	// A signed report is shown as it was signed, whichever release wrote it.
	d.Signed, d.Record = r.signed.Signed, evidence.Record{}
	return d, errors.Join(analyze.ReadJSON(r.folder, analyze.EvidenceFile, &d.Record),
		analyze.ReadJSON(r.folder, analyze.PublishedFile, &d.Report))
}

// Open returns the draft of a job, or of a scan's current job.
func (s *Service) Open(ctx context.Context, id string) (Draft, error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return Draft{}, err
	}
	return r.draft()
}

// Version is that of the draft that Open would return.
func (s *Service) Version(ctx context.Context, id string) (int, error) {
	r, err := s.load(ctx, id)
	return r.version, err
}

// Amender names who last changed a signed job's unsigned amendment, or returns "" if it has none.
func (s *Service) Amender(ctx context.Context, job string) (string, error) {
	var h history
	_, saved, err := s.node.Node.Index.Review(ctx, job)
	if saved != nil {
		err = json.Unmarshal(saved, &h)
	}
	if h.Unchanged {
		return "", err
	}
	return h.Editor, err
}

// Record is the record of the draft that Open would return, without its authors. It takes less work.
func (s *Service) Record(ctx context.Context, id string) (evidence.Record, error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return evidence.Record{}, err
	}
	record, _ := replay(r.machine, r.Steps).result()
	return record, nil
}

// KeyImage returns that of a note, as a JPEG file.
func (s *Service) KeyImage(ctx context.Context, id, note string) ([]byte, error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, step := range slices.Concat(r.signed.Steps, r.Steps) {
		if step.ID == note && step.Image != nil {
			return step.Image, nil
		}
	}
	return nil, admin.Fail(admin.ErrNotFound, "the report has no such key image")
}

// labels reads the map of structures of a job.
func (s *Service) labels(ctx context.Context, job string) (*anatomy.Map, error) {
	folder, err := s.node.Scans.Folder(ctx, job, analyze.ViewFile)
	if err != nil {
		return nil, err
	}
	view, err := analyze.OpenView(folder)
	if err != nil {
		return nil, err
	}
	defer func() { _ = view.Close() }()
	return view.Anatomy()
}

func (s *Service) lockOf(job admin.Job) *sync.Mutex {
	return &s.locks[crc32.ChecksumIEEE([]byte(job.StudyUID))%uint32(len(s.locks))]
}

// loadLocked loads a review in order to change it, and keeps others from doing so until done is called.
func (s *Service) loadLocked(
	ctx context.Context, id string, version int, by Person,
) (r jobReview, done func(), err error) {
	if by.Account == "" {
		return r, nil, invalid("a review needs a named reporter")
	}
	job, err := s.node.Scans.Job(ctx, id)
	if err != nil {
		return r, nil, err
	}
	lock := s.lockOf(job)
	lock.Lock()
	switch r, err = s.load(ctx, id); {
	case err != nil:
	case r.version != version || r.job.Successor != "":
		err = ErrStale
	case r.job.State == admin.Retracted:
		err = admin.Fail(admin.ErrConflict, "the report has been retracted, and cannot be changed")
	default:
		return r, lock.Unlock, nil
	}
	lock.Unlock()
	return r, nil, err
}

// Correct makes one edit, and returns once it is on disk. On a signed report it begins an amendment.
func (s *Service) Correct(ctx context.Context, id string, version int, by Person, edit Edit) (Draft, error) {
	r, done, err := s.loadLocked(ctx, id, version, by)
	if err != nil {
		return Draft{}, err
	}
	defer done()
	labels := func() (*anatomy.Map, error) { return s.labels(ctx, r.job.ID) }
	if r.history, err = (editor{r.history, r.machine, r.shared(r.signed), labels}).edit(step{
		Edit: edit, By: Person{Account: by.Account, Name: by.Name},
	}); err != nil {
		return Draft{}, err
	}
	r.Editor, r.Edited, r.Signed, r.Unchanged, r.version = by.name(), time.Now(), nil, r.isSigned(), r.version+1
	saved, err := json.Marshal(r.history)
	if err != nil {
		return Draft{}, err
	}
	if err := s.node.Node.Index.SaveReview(ctx, r.job.ID, r.version, saved); err != nil {
		return Draft{}, err
	}
	draft, err := r.draft()
	return draft, cmp.Or(err, s.node.Audit.Record(ctx, by.actor(), admin.Entry{
		Action: "correct", Scan: r.job.Scan, Job: r.job.ID, Detail: string(edit.Op),
	}))
}

// Sign makes a VERIFIED revision of the report, and returns the draft of that new job. Undecided findings count as
// accepted.
func (s *Service) Sign(ctx context.Context, id string, version int, by Person) (Draft, error) {
	r, done, err := s.loadLocked(ctx, id, version, by)
	if err != nil {
		return Draft{}, err
	}
	defer done()
	if r.isSigned() {
		return Draft{}, ErrSigned
	}
	c := creditOf(r.machine, r.Steps)
	record, _ := c.record()
	signed, err := s.node.Scans.Sign(ctx, by.actor(), r.job.ID,
		func(_, dir string, request analyze.Request) (analyze.Outcome, error) {
			r.Signed, r.Undone = &Signature{by, request.Time}, nil
			request.Reissue = &analyze.Reissue{Record: record, Report: c.report(record, by, r.signed)}
			return s.draw(ctx, r, r.history, dir, request)
		})
	if err != nil {
		return Draft{}, err
	}
	// The report is signed now, even if the request is cancelled. If the tally is lost here, Rates counts it again.
	ctx = context.WithoutCancel(ctx)
	if _, err := s.tally(ctx, signed.ID); cmp.Or(err, s.node.Node.Index.DropReview(ctx, r.job.ID)) != nil {
		s.node.Node.Log.Warn("a report is signed, but its corrections are not yet counted", "job", signed.ID, "error", err)
	}
	return s.Open(ctx, signed.ID)
}
