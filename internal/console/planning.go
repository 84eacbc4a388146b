package console

import (
	"bytes"
	"cmp"
	"fmt"
	"image/jpeg"

	"dentinel/internal/node/admin"
	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
)

type planningView struct {
	admin.Detail
	Plans           []planView
	Legend, Caution string
	InReview        bool // The plans follow corrections that are not signed.
}

type planView struct {
	picture.Plan
	Images []string
}

func (c *console) planningPage(r *request) error {
	detail, err := c.viewDetail(r)
	if err != nil {
		return err
	}
	view, record, err := c.viewWithRecord(r, detail.Job)
	if err != nil {
		return err
	}
	defer func() { _ = view.Close() }()
	shown := planningView{
		Detail:   detail,
		Legend:   picture.PlanLegend,
		Caution:  picture.PlanCaution,
		InReview: r.asksForDraft(),
	}
	draft := ""
	if shown.InReview {
		draft = "&draft=" + digest(record)
	}
	for i, plan := range view.Plans(record) {
		shown.Plans = append(shown.Plans, planView{Plan: plan})
		for n := range plan.Strips() {
			shown.Plans[i].Images = append(shown.Plans[i].Images,
				fmt.Sprintf("/studies/%s/plan?plan=%d&strip=%d%s", detail.ID, i, n, draft))
		}
	}
	return r.show("planning", page{Title: "Planning", Section: "studies", Data: shown})
}

func (c *console) planStrip(r *request) error {
	number, badNumber := r.number("plan")
	n, badStrip := r.number("strip")
	if err := cmp.Or(badNumber, badStrip); err != nil {
		return err
	}
	return c.servePicture(r, "image/jpeg", func(view *picture.View, record evidence.Record) ([]byte, error) {
		plans := view.Plans(record)
		if number >= len(plans) || n >= plans[number].Strips() {
			return nil, notFound("the report has no such plan")
		}
		strip, err := plans[number].Strip(n)
		if err != nil {
			return nil, err
		}
		var file bytes.Buffer
		err = jpeg.Encode(&file, strip, &jpeg.Options{Quality: 92})
		return file.Bytes(), err
	})
}
