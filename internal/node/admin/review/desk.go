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

	"dentinel/internal/node/admin"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
	"dentinel/sr"
)

// The files that a signed revision has beside those of any job.
const (
	MachineFile = "machine.json" // the model's record
	ReviewFile  = "review.json"  // the edits, each with its author, and the signature
)

// What a desk refuses. Each is also one of admin's errors.
var (
	ErrStale    = admin.Fail(admin.ErrConflict, "the report has changed since it was loaded; look at it again, then repeat what still applies")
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
	Impression Words           `json:"impression"`
	Edits      int             `json:"edits"` // that can be undone
	Editor     string          `json:"editor,omitempty"`
	Edited     time.Time       `json:"edited,omitzero"`
	// Signed is nil again once a signed report has edits that are not signed. Amends then names the signature that they would replace.
	Signed *Signature `json:"signed,omitempty"`
	Amends *Signature `json:"amends,omitempty"`
}

// A history is what is stored of a review: in the index until it is signed, and then in ReviewFile.
type history struct {
	Steps  []step     `json:"edits"`
	Editor string     `json:"editor,omitempty"`
	Edited time.Time  `json:"edited,omitzero"`
	Signed *Signature `json:"signed,omitempty"`
}

// Desk is where a node's reports are reviewed. A node must have only one, since it orders the changes to each report.
type Desk struct {
	node  *admin.API
	turns [32]sync.Mutex // by a hash of the study, within which reports replace each other
}

// NewDesk returns the desk of a node.
func NewDesk(node *admin.API) *Desk { return &Desk{node: node} }

// A dossier is a job with its review.
type dossier struct {
	job     admin.Job
	folder  string
	machine evidence.Record
	signed  history // empty unless the job is a signed revision
	history
	version int
}

func (d *Desk) load(ctx context.Context, id string) (f dossier, err error) {
	if f.job, err = d.node.Scans.Job(ctx, id); err != nil {
		return f, err
	}
	if f.job.Revision == 0 {
		return f, ErrNoReport
	}
	if f.folder, err = d.node.Scans.Folder(ctx, f.job.ID); err != nil {
		return f, err
	}
	if f.job.SignedBy == "" {
		err = analyze.ReadJSON(f.folder, analyze.EvidenceFile, &f.machine)
	} else {
		err = errors.Join(analyze.ReadJSON(f.folder, MachineFile, &f.machine), analyze.ReadJSON(f.folder, ReviewFile, &f.signed))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return f, ErrNoReport
	} else if err != nil {
		return f, err
	}
	var saved []byte
	if f.version, saved, err = d.node.Node.Index.Review(ctx, f.job.ID); err != nil || saved != nil {
		return f, cmp.Or(err, json.Unmarshal(saved, &f.history))
	}
	// An edit that was meant for one revision of a scan must not fit the next.
	const versionsPerRevision = 1_000_000
	f.history, f.version = f.signed, f.job.Revision*versionsPerRevision
	return f, nil
}

// isSigned holds for a signed revision with no further edit.
func (f dossier) isSigned() bool {
	return f.signed.Signed != nil && slices.Equal(f.Steps, f.signed.Steps)
}

func (f dossier) draft() Draft {
	c := replay(f.machine, f.Steps)
	d := Draft{Job: f.job.ID, Version: f.version, Original: f.machine, Impression: c.impression, Edits: len(f.Steps), Editor: f.Editor, Edited: f.Edited}
	d.Record, d.Findings = c.result()
	if !f.isSigned() {
		d.Amends, d.Report = f.signed.Signed, render(d.Record, c.impression, Person{})
		return d
	}
	d.Signed = f.signed.Signed
	d.Report = render(d.Record, c.impression, d.Signed.By)
	for i := range d.Findings {
		if d.Findings[i].Verdict == Undecided {
			d.Findings[i].Verdict = Accepted
		}
	}
	return d
}

// render writes a draft if nobody signs.
func render(record evidence.Record, impression Words, signer Person) report.Report {
	return report.RenderSigned(record, report.Signature{Reporter: signer.name(), Impression: impression.Text, Author: impression.Author})
}

// Open returns the draft of a job, or of a scan's current job.
func (d *Desk) Open(ctx context.Context, id string) (Draft, error) {
	f, err := d.load(ctx, id)
	if err != nil {
		return Draft{}, err
	}
	return f.draft(), nil
}

// take loads a review in order to change it, and keeps others from doing so until done is called.
func (d *Desk) take(ctx context.Context, id string, version int, by Person) (f dossier, done func(), err error) {
	if by.Account == "" {
		return f, nil, invalid("a review needs a named reporter")
	}
	job, err := d.node.Scans.Job(ctx, id)
	if err != nil {
		return f, nil, err
	}
	turn := &d.turns[crc32.ChecksumIEEE([]byte(job.StudyUID))%uint32(len(d.turns))]
	turn.Lock()
	switch f, err = d.load(ctx, id); {
	case err != nil:
	case f.version != version || f.job.Successor != "":
		err = ErrStale
	case f.job.State == admin.Retracted:
		err = admin.Fail(admin.ErrConflict, "the report has been retracted, and cannot be changed")
	default:
		return f, turn.Unlock, nil
	}
	turn.Unlock()
	return f, nil, err
}

// Correct makes one edit, and returns once it is on disk. On a signed report it begins an amendment.
func (d *Desk) Correct(ctx context.Context, id string, version int, by Person, edit Edit) (Draft, error) {
	f, done, err := d.take(ctx, id, version, by)
	if err != nil {
		return Draft{}, err
	}
	defer done()
	steps, err := extend(f.machine, f.Steps, step{edit, Person{Account: by.Account, Name: by.Name}})
	if err != nil {
		return Draft{}, err
	}
	f.history, f.version = history{Steps: steps, Editor: by.name(), Edited: time.Now()}, f.version+1
	saved, err := json.Marshal(f.history)
	if err != nil {
		return Draft{}, err
	}
	if err := d.node.Node.Index.SaveReview(ctx, f.job.ID, f.version, saved); err != nil {
		return Draft{}, err
	}
	return f.draft(), d.node.Audit.Record(ctx, by.actor(), admin.Entry{Action: "correct", Scan: f.job.Scan, Job: f.job.ID, Detail: string(edit.Op)})
}

// Sign makes a VERIFIED revision of the report, and returns the draft of that new job. Undecided findings count as accepted.
func (d *Desk) Sign(ctx context.Context, id string, version int, by Person) (Draft, error) {
	f, done, err := d.take(ctx, id, version, by)
	if err != nil {
		return Draft{}, err
	}
	defer done()
	if f.isSigned() {
		return Draft{}, ErrSigned
	}
	c := replay(f.machine, f.Steps)
	record, _ := c.result()
	signed, err := d.node.Scans.Sign(ctx, by.actor(), f.job.ID, func(dir string, request analyze.Request) (analyze.Outcome, error) {
		f.Signed = &Signature{by, request.Time}
		if err := errors.Join(analyze.WriteJSON(dir, MachineFile, f.machine), analyze.WriteJSON(dir, ReviewFile, f.history)); err != nil {
			return analyze.Outcome{}, err
		}
		return analyze.Sign(f.folder, dir, analyze.Signing{
			Request: request, Record: record, Report: render(record, c.impression, by), Relabel: c.relabel,
			Signature: sr.Signature{Name: by.name(), Organization: d.node.Node.Settings().Results.Institution},
		})
	})
	if err != nil {
		return Draft{}, err
	}
	// The signature stands now, whatever becomes of the request. Rates makes up for a tally that is lost here.
	ctx = context.WithoutCancel(ctx)
	if _, err := d.tally(ctx, signed.ID); cmp.Or(err, d.node.Node.Index.DropReview(ctx, f.job.ID)) != nil {
		d.node.Node.Log.Warn("a report is signed, but its corrections are not yet counted", "job", signed.ID, "error", err)
	}
	return d.Open(ctx, signed.ID)
}
