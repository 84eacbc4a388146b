package console

import (
	"cmp"
	"errors"
	"html/template"
	"net/http"
	"slices"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
)

type reviewView struct {
	Job       admin.Job
	Draft     review.Draft
	Evidence  *evidenceView
	Findings  []findingRow
	Tally     map[string]int // by verdict
	Labels    []labelGroup
	Phrases   []string
	Skip      string // the next case's page, if there is one
	Colleague string // who else has this case open
}

type findingRow struct {
	review.Item
	Title string
}

// Movable reports whether the finding can get another position by itself.
func (f findingRow) Movable() bool { return review.IsOfTooth(f.Label) && f.Label != evidence.Missing }

func (reviewView) Regions() []evidence.Region { return evidence.Regions() }
func (reviewView) MaxText() int               { return review.MaxText }

type labelGroup struct {
	Name   string
	Labels []labelChoice
}

type labelChoice struct {
	Label evidence.Label
	Takes string // the fields that place it: "tooth side", "side" or "nothing"
}

func labelGroups() []labelGroup {
	names := map[evidence.Kind]string{
		evidence.ToothKind: "At a tooth", evidence.RelationKind: "At the mandibular canal",
		evidence.GlobalKind: "In the scan",
	}
	var groups []labelGroup
	for _, kind := range []evidence.Kind{evidence.ToothKind, evidence.RelationKind, evidence.GlobalKind} {
		group := labelGroup{Name: names[kind]}
		for _, label := range kind.Labels() {
			choice := labelChoice{label, "side"}
			switch {
			case review.IsOfTooth(label):
				choice.Takes = "tooth side"
			case label.Side() != "":
				choice.Takes = "nothing"
			}
			group.Labels = append(group.Labels, choice)
		}
		groups = append(groups, group)
	}
	return groups
}

func (c *console) reviewPage(r *request) error { return c.showReview(r, http.StatusOK, flash{}) }

func (c *console) showReview(r *request, status int, message flash) error {
	detail, err := c.viewDetail(r)
	if err != nil {
		return err
	}
	if !has(detail.Actions, admin.Sign) {
		text := "this report is not open for review"
		if slices.Contains(detail.Problems, lifecycle.OtherDetails) {
			text = "this report cannot be signed until an administrator has corrected or confirmed its identity"
		} else if r.Method == post {
			text = "not saved: the report was signed, replaced or retracted meanwhile. This is how it stands now"
		}
		return r.tell("/studies/"+detail.Scan, flash{Tone: "warn", Text: text})
	}
	draft, err := c.reviews.Open(r.Context(), detail.ID)
	if err != nil {
		return err
	}
	view := reviewView{
		Job: detail.Job, Draft: draft, Evidence: c.evidenceView(r, detail.Job, draft.Record, draft.Report),
		Tally:     map[string]int{},
		Labels:    labelGroups(),
		Colleague: c.openReviews.others(r.user)[detail.Scan],
	}
	c.openReviews.open(r.user, detail.Scan)
	view.Evidence.Editable = true
	if canals := digest(draft.Record.Canals); canals != digest(draft.Original.Canals) {
		view.Evidence.Draft = template.URL("draft=" + canals) //nolint:gosec // It is a hexadecimal number.
	}
	if view.Phrases, err = c.reviews.Phrases(r.Context(), r.person()); err != nil {
		return err
	}
	for _, item := range draft.Findings {
		if item.Repeats {
			continue
		}
		if !view.Evidence.hasSpot(item.ID) {
			view.Evidence.addFinding(item.ID, item.Finding, cmp.Or(sentence(item.Note), "Not in the report."))
		}
		view.Findings = append(view.Findings, findingRow{item, titleOf(item.Finding)})
		view.Tally[string(item.Verdict)]++
	}
	slices.SortStableFunc(view.Findings, func(a, b findingRow) int { return urgency(a.Finding) - urgency(b.Finding) })
	if view.Skip, err = c.nextCase(r, detail.Job); err != nil {
		return err
	}
	return r.render(status, "review", page{Title: "Review", Section: "worklist", Data: view, Flash: message})
}

// urgency puts first what may need action, then dental work, then gaps, then the rest.
func urgency(f evidence.Finding) int {
	inks := []string{"attention", "treatment", "absence"}
	for _, sign := range picture.Signs(f) {
		return slices.Index(inks, sign.Ink)
	}
	return len(inks)
}

func (c *console) editForm(r *request) (review.Edit, error) {
	tooth, badTooth := r.number("tooth")
	to, badTo := r.number("to")
	edit := review.Edit{
		Op: review.Op(r.field("op")), Finding: r.field("finding"), Label: evidence.Label(r.field("label")),
		Tooth: evidence.FDI(tooth), To: evidence.FDI(to), Side: evidence.Side(r.field("side")),
		State: evidence.State(r.field("state")), Text: r.field("text"), Details: r.details(),
		Transposed: r.checked("transposed"), Region: evidence.Region(r.field("region")), Normal: r.checked("normal"),
		Jaw: r.field("jaw"), Measurement: r.field("measurement"),
	}
	err := errors.Join(badTooth, badTo)
	if err == nil && r.checked("line") {
		edit.Line = new(evidence.Caliper)
		*edit.Line, err = parseCaliper("line", r.field("line"))
	}
	if err == nil && r.checked("cut") {
		edit.Image, edit.At, err = c.captureKeyImage(r, edit.Line)
	}
	return edit, err
}

func (c *console) changePhrases(r *request) error {
	change, text := c.reviews.KeepPhrase, r.field("keep")
	if r.checked("drop") {
		change, text = c.reviews.DropPhrase, r.field("drop")
	}
	// The page that answers must not bring in a colleague's edit unnoticed.
	seen, _ := r.number("version")
	version, err := c.reviews.Version(r.Context(), r.id())
	if err == nil && version != seen {
		err = review.ErrStale
	} else if err == nil {
		err = change(r.Context(), r.person(), text)
	}
	if err != nil {
		return c.showRefusedEdit(r, err)
	}
	return c.reviewPage(r)
}

// presence tells a review page who else has its case open, and the version at which the report now stands.
func (c *console) presence(r *request) error {
	job, err := c.Scans.Job(r.Context(), r.id())
	if err != nil {
		return err
	}
	c.openReviews.open(r.user, job.Scan)
	version, err := c.reviews.Version(r.Context(), job.ID)
	if errors.Is(err, review.ErrNoReport) || job.State == admin.Retracted {
		version, err = 0, nil
	}
	return r.json(map[string]any{"colleague": c.openReviews.others(r.user)[job.Scan], "version": version}, err)
}

func (c *console) correctFromPage(r *request) error {
	edit, badEdit := c.editForm(r)
	version, badVersion := r.number("version")
	err := errors.Join(badEdit, badVersion)
	if err == nil {
		_, err = c.reviews.Correct(r.Context(), r.id(), version, r.person(), edit)
	}
	if err != nil {
		return c.showRefusedEdit(r, err)
	}
	return c.reviewPage(r)
}

// showRefusedEdit shows the report as it now stands, which after a clash is as the other person left it.
func (c *console) showRefusedEdit(r *request, err error) error {
	failure := r.explain(err)
	return c.showReview(r, failure.Status, flash{Tone: "bad", Text: "not saved: " + failure.Message})
}

func (c *console) signFromPage(r *request) error {
	job, err := c.Scans.Job(r.Context(), r.id())
	if err != nil {
		return err
	}
	version, err := r.number("version")
	if err == nil {
		_, err = c.reviews.Sign(r.Context(), r.id(), version, r.person())
	}
	if err != nil {
		return c.showRefusedEdit(r, err)
	}
	c.openReviews.open(r.user, "")
	r.w.Header().Set("Dentinel-Signed", "1")
	signed := "you signed the report of " + cmp.Or(picture.PersonName(job.Patient.Name), "the scan "+job.Scan)
	next, err := c.nextCase(r, job)
	switch {
	case job.SignedBy != "": // an amendment, which is no step through the worklist
		next = "/studies/" + job.Scan
	case err != nil || next == "":
		next = "/worklist"
	default:
		signed += ". This is the next case"
	}
	return r.finish(next, signed, nil)
}

func (c *console) getDraft(r *request) error {
	detail, err := c.viewDetail(r)
	if err != nil {
		return err
	}
	return r.json(c.reviews.Open(r.Context(), detail.ID))
}

func (c *console) correctDraft(r *request) error {
	var body struct {
		Version int         `json:"version"`
		Edit    review.Edit `json:"edit"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	return r.json(c.reviews.Correct(r.Context(), r.id(), body.Version, r.person(), body.Edit))
}

func (c *console) signDraft(r *request) error {
	var body struct {
		Version int `json:"version"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	return r.json(c.reviews.Sign(r.Context(), r.id(), body.Version, r.person()))
}
