package console

import (
	"errors"
	"fmt"
	"html/template"
	"slices"

	"dentinel/conf"
	"dentinel/internal/bank"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

type studyView struct {
	admin.Detail
	Destinations []string // to which results can be sent again
	Downloads    []download
	Amender      string // who last changed an amendment that is not signed
	Viewer       conf.Viewer

	Evidence   *evidenceView // nil without an analysis
	Rewriting  *report.Rewriting
	Completion *bank.Completion
	NoRecord   string // why there is no Completion
	Unreadable bool   // the results are there, but damaged
}

// Edition changes when the page must be reloaded, because refreshing its live parts would not show the change.
func (v studyView) Edition() string {
	return fmt.Sprint(v.ID, len(v.Files), v.State == admin.Retracted)
}

// ViewerLink may have a desktop program's scheme, which the settings' check has let pass.
func (v studyView) ViewerLink() template.URL {
	return template.URL(v.Viewer.Link(v.StudyUID, v.SeriesUID, v.Accession, v.Patient.ID, v.Patient.Issuer))
}

// Correction is what the form for correcting the identity starts with.
func (v studyView) Correction() identity.Identity {
	if v.Offered != nil {
		return *v.Offered
	}
	return v.Identity()
}

// RevisionOf returns the revision of one of the scan's jobs, or 0.
func (v studyView) RevisionOf(id string) int {
	for _, job := range v.Jobs {
		if job.ID == id {
			return job.Revision
		}
	}
	return 0
}

func (c *console) viewDetail(r *request) (admin.Detail, error) {
	detail, err := c.Scans.Get(r.Context(), r.id())
	if err != nil {
		return detail, err
	}
	if detail.Conflict != nil {
		if err := c.auditAccess(r, audit.View, *detail.Conflict, "beside a scan with the same images"); err != nil {
			return detail, err
		}
	}
	return detail, c.auditAccess(r, audit.View, detail.Job, "")
}

func (c *console) studyPage(r *request) error {
	detail, err := c.viewDetail(r)
	if err != nil {
		return err
	}
	view := studyView{Detail: detail, Downloads: downloadsOf(detail), Viewer: c.Node.Settings().Viewer}
	for _, d := range c.Peers.Destinations() {
		if d.Serves(detail.Sender) {
			view.Destinations = append(view.Destinations, d.Name)
		}
	}
	if detail.SignedBy != "" && has(detail.Actions, admin.Sign) {
		if view.Amender, err = c.reviews.Amender(r.Context(), detail.ID); err != nil {
			return err
		}
	}
	if !r.isPoll() && hasFile(detail, analyze.EvidenceFile) {
		if err := c.readResults(r, &view); err != nil { // The page must still show the timeline and the buttons.
			r.logFailure(err)
			view.Unreadable = true
		}
	}
	return r.show("study", page{Title: "Study", Section: "studies", Data: view})
}

func hasFile(detail admin.Detail, name string) bool {
	return slices.ContainsFunc(detail.Files, func(f admin.File) bool { return f.Name == name })
}

func (c *console) readResults(r *request, view *studyView) error {
	folder, err := c.Scans.Folder(r.Context(), view.ID, analyze.EvidenceFile, analyze.PublishedFile, analyze.RewriteFile)
	if err != nil {
		return err
	}
	var record evidence.Record
	var text report.Report
	if err := errors.Join(analyze.ReadJSON(folder, analyze.EvidenceFile, &record),
		analyze.ReadJSON(folder, analyze.PublishedFile, &text)); err != nil {
		return err
	}
	view.Evidence = c.evidenceView(r, view.Job, record, text)
	if view.State != admin.Retracted {
		if view.Completion, err = c.complete(r, view.Job, record); err != nil {
			view.NoRecord = r.explain(err).Message
		}
	}
	return analyze.ReadOptional(folder, analyze.RewriteFile, &view.Rewriting)
}

// complete opens the bank each time, so that an erasure or a new bank shows at once.
func (c *console) complete(r *request, job admin.Job, record evidence.Record) (*bank.Completion, error) {
	settings := c.Node.Settings().Bank
	query := bank.Query{Record: record, Authority: bank.Authority(settings.Authority)}
	if folder, err := c.Scans.Folder(r.Context(), job.ID, analyze.EmbeddingFile); err == nil {
		if err := analyze.ReadOptional(folder, analyze.EmbeddingFile, &query.Embedding); err != nil {
			return nil, err
		}
	}
	cases, err := bank.Open(string(settings.Dir))
	if err != nil {
		return nil, conflict("%v", err)
	}
	completion, err := cases.Complete(query)
	if err != nil {
		return nil, conflict("%v", err)
	}
	return &completion, nil
}

func (c *console) getRecord(r *request) error {
	detail, err := c.viewDetail(r)
	if err != nil {
		return err
	}
	if !hasFile(detail, analyze.EvidenceFile) || detail.State == admin.Retracted {
		return notFound("this job has no findings from which to complete a record")
	}
	folder, err := c.Scans.Folder(r.Context(), detail.ID, analyze.EvidenceFile)
	if err != nil {
		return err
	}
	var record evidence.Record
	if err := analyze.ReadJSON(folder, analyze.EvidenceFile, &record); err != nil {
		return err
	}
	return r.json(c.complete(r, detail.Job, record))
}
