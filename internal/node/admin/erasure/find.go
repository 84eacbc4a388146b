// Package erasure finds, exports and erases all that a node holds of one patient.
package erasure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"sync"
	"time"

	"dentinel/conf"
	"dentinel/internal/bank"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/backup"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// Receipt lists what the node holds of a patient, or held until an erasure, and the copies that are beyond its reach.
type Receipt struct {
	ID     string    `json:"id,omitempty"` // of an erasure; names its file in the data folder
	Erased bool      `json:"erased"`
	Time   time.Time `json:"time"`
	By     string    `json:"by"`
	// Patients are the identities that matched. The file in the data folder has none.
	Patients []admin.Patient `json:"patients,omitempty"`
	Scans    []Scan          `json:"scans"`
	// FormerScans were deleted or have expired, but the audit log still finds them by this patient.
	FormerScans []string `json:"former_scans,omitempty"`
	BankCases   int      `json:"bank_cases"`
	// Backups counts those that were made since the first of the scans arrived.
	Backups int      `json:"backups"`
	Notes   []string `json:"notes"`
}

// Scan is one series with all its results.
type Scan struct {
	ID        string       `json:"id"`
	StudyUID  string       `json:"study_uid"`
	SeriesUID string       `json:"series_uid"`
	Sender    string       `json:"sender"`
	Arrived   time.Time    `json:"arrived"`
	State     admin.State  `json:"state"`
	Jobs      []string     `json:"jobs"`
	Copies    []admin.Copy `json:"copies"` // at destinations
	// Exports are the audit log's lines on files that people took from the node.
	Exports []admin.Entry `json:"exports"`
}

// Patients works on a running node.
type Patients struct {
	node    *admin.API
	erasing sync.Mutex
}

// New returns the patients of a node.
func New(node *admin.API) *Patients { return &Patients{node: node} }

// The actions in the audit log.
const (
	findAction   = "find patient"
	exportAction = "export patient"
	eraseAction  = "erase"
)

// A search holds the places where a patient was found.
type search struct {
	Receipt
	jobs    []*lifecycle.Job
	updates []lifecycle.Update // that name the patient, or are for one of the scans
	cases   []bank.Case
	hashed  []admin.Patient // the Patients, and those of the FormerScans
}

// Find lists what the node holds of a patient. It changes nothing but the audit log.
func (p *Patients) Find(ctx context.Context, by admin.Actor, who Who) (Receipt, error) {
	who, err := who.checked()
	if err != nil {
		return Receipt{}, err
	}
	s, err := p.search(ctx, by, who)
	if err != nil {
		return Receipt{}, err
	}
	if err := s.single(); errors.Is(err, admin.ErrConflict) {
		s.Notes = append(s.Notes, "Several people seem to match, so export and erase will ask for more details.")
	}
	return s.Receipt, p.node.Audit.Record(ctx, by, admin.Entry{
		Action: findAction, Detail: fmt.Sprint(len(s.Scans), " scans"),
	})
}

// single returns an error unless the search found one person.
func (s search) single() error {
	for _, a := range s.hashed {
		if slices.ContainsFunc(s.hashed, func(b admin.Patient) bool { return distinct(a, b) }) {
			return admin.Fail(admin.ErrConflict,
				"several people seem to match; list them with find, then add the ID, name, date of birth or issuer")
		}
	}
	if len(s.hashed) == 0 {
		return admin.Fail(admin.ErrNotFound,
			"the node holds nothing of this patient; check the ID or the name, or look for a receipt in the data "+
				"folder's %s/", Folder)
	}
	return nil
}

func (p *Patients) search(ctx context.Context, by admin.Actor, who Who) (s search, err error) {
	s.Receipt = Receipt{Time: time.Now(), By: by.Name, Scans: []Scan{}, Notes: []string{}}
	own := map[string]bool{} // by scan
	visit := func(seriesID string, patient admin.Patient) {
		if !who.matches(patient) {
			return
		}
		if own[seriesID] = true; !slices.Contains(s.Patients, patient) {
			s.Patients = append(s.Patients, patient)
		}
	}
	if err := p.searchSpool(ctx, visit); err != nil {
		return s, err
	}
	if s.jobs, err = p.node.Node.Index.NamedJobs(ctx); err != nil {
		return s, err
	}
	for _, job := range s.jobs {
		visit(job.ScanID, ofHeader(job.Header))
	}
	// A scan is also the patient's if a merge has given it to them, and its report has not moved yet.
	if s.updates, err = p.node.Node.Index.Updates(ctx); err != nil {
		return s, err
	}
	s.updates = slices.DeleteFunc(s.updates, func(u lifecycle.Update) bool {
		return !own[u.ScanID] && !who.matches(patientOf(u))
	})
	for _, u := range s.updates {
		job, err := p.node.Scans.Job(ctx, u.ScanID)
		switch patient := patientOf(u); {
		case err != nil || !who.matches(patient):
		case !u.Doubts(job.Identity()):
			visit(u.ScanID, patient)
		case !slices.Contains(s.Patients, patient):
			s.Patients = append(s.Patients, patient)
		}
	}
	s.jobs = slices.DeleteFunc(s.jobs, func(job *lifecycle.Job) bool { return !own[job.ScanID] })
	for _, id := range slices.Sorted(maps.Keys(own)) {
		if err := p.describe(ctx, &s.Receipt, id); err != nil {
			return s, err
		}
	}
	if err := p.noteTwins(ctx, &s.Receipt, own); err != nil {
		return s, err
	}
	slices.SortStableFunc(s.Scans, func(a, b Scan) int { return a.Arrived.Compare(b.Arrived) })

	if s.cases, err = bank.Find(string(p.node.Node.Settings().Bank.Dir), who.matchesCase); err != nil {
		return s, admin.Fail(admin.ErrConflict, "%v", err)
	}
	for _, c := range s.cases {
		// A bank's case has no date of birth, so it does not count as another person if a scan has the same name.
		if patient := ofCase(c.Patient); !slices.ContainsFunc(s.Patients, func(known admin.Patient) bool {
			return !distinct(known, patient)
		}) {
			s.Patients = append(s.Patients, patient)
		}
	}
	if s.BankCases = len(s.cases); s.BankCases > 0 {
		s.Notes = append(s.Notes, "The files from which the bank was built are beyond the node's reach.")
	}
	if err = p.searchFormer(ctx, &s, who, own); err == nil && len(s.Scans) > 0 {
		s.Backups, err = p.node.Node.Index.CountAudited(ctx,
			index.AuditSearch{Action: backup.Action, From: s.Scans[0].Arrived})
	}
	return s, err
}

// noteTwins tells of the scans that have the UIDs of the patient's under another identity, which may be an earlier or a
// later one of the same person.
func (p *Patients) noteTwins(ctx context.Context, r *Receipt, own map[string]bool) error {
	for _, scan := range r.Scans {
		known, err := p.node.Node.Index.KnownScans(ctx, scan.StudyUID, scan.SeriesUID)
		if err != nil {
			return err
		}
		for _, other := range known {
			if !own[other.ID] {
				r.Notes = append(r.Notes, "The series of scan "+scan.ID+" is also kept under another identity, as scan "+
					other.ID+". An erasure leaves that one: if it is this person's too, delete it.")
			}
		}
	}
	return nil
}

// searchSpool visits the first instance of each scan, since one that is still arriving is in no job.
func (p *Patients) searchSpool(ctx context.Context, visit func(scanID string, patient admin.Patient)) error {
	node := p.node.Node
	ids, err := spool.IDs(node.Dir)
	for _, id := range ids {
		first, err := spool.FirstVersion(node.Dir, id)
		if err := cmp.Or(ctx.Err(), err); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if first != nil {
			visit(id, ofHeader(spool.Header(node.Dir, first[0].Extent, node.Settings().Scanner(first[0].Sender).CharacterSet)))
		}
	}
	return err
}

func (p *Patients) describe(ctx context.Context, r *Receipt, id string) error {
	detail, err := p.node.Scans.Get(ctx, id)
	if err != nil {
		return err
	}
	scan := Scan{
		ID: id, StudyUID: detail.StudyUID, SeriesUID: detail.SeriesUID, Sender: detail.Sender, Arrived: detail.Created,
		State: detail.State,
		Jobs:  []string{}, Exports: []admin.Entry{},
	}
	for _, job := range detail.Jobs {
		if job.ID != "" {
			scan.Jobs = append(scan.Jobs, job.ID)
		}
	}
	if scan.Copies, err = p.node.Scans.Copies(ctx, id); err != nil {
		return err
	}
	trail, err := p.auditEntries(ctx, id)
	if err != nil {
		return err
	}
	for _, entry := range trail {
		if entry.Time.Before(scan.Arrived) {
			scan.Arrived = entry.Time
		}
		if slices.Contains([]string{"download", review.ExportAction, exportAction}, entry.Action) {
			scan.Exports = append(scan.Exports, entry)
		}
	}
	note := func(text string) {
		if !slices.Contains(r.Notes, text) {
			r.Notes = append(r.Notes, text)
		}
	}
	for _, delivery := range detail.Deliveries {
		if delivery.State == "owed" {
			note("Objects were on their way to " + delivery.Destination + ", which may have more than is listed.")
		}
	}
	if slices.ContainsFunc(p.node.Node.Settings().Folders, func(f conf.Folder) bool { return f.Name == scan.Sender }) {
		note("An erasure does not reach the watched folder " + scan.Sender + ": look for files that are left there.")
	}
	r.Scans = append(r.Scans, scan)
	return nil
}

// auditEntries is all that the audit log has of a scan, oldest first.
func (p *Patients) auditEntries(ctx context.Context, seriesID string) (entries []admin.Entry, err error) {
	err = p.node.Audit.Each(ctx, admin.AuditFilter{Scan: seriesID}, func(e admin.Entry) error {
		entries = append(entries, e)
		return nil
	})
	slices.Reverse(entries)
	return entries, err
}
