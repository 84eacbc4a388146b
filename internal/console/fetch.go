package console

import (
	"strconv"

	"dentinel/internal/node/intake/fetch"
)

// shownStudies bounds the list of a dry run.
const shownStudies = 200

type fetchView struct {
	fetch.Request
	Sources []string
	Found   *fetch.Found // after a dry run
	Fetches []fetch.Progress
}

// Shown lists the first of the studies that were found.
func (v fetchView) Shown() []fetch.Study {
	return v.Found.Studies[:min(len(v.Found.Studies), shownStudies)]
}

func (c *console) fetchWith(r *request, view fetchView) (p page, err error) {
	view.Sources = fetch.Sources(c.Node.Settings())
	view.Fetches, err = c.Fetches.List(r.Context())
	return page{Title: "Fetch", Section: "studies", Data: view}, err
}

func (c *console) fetchPage(r *request) error {
	p, err := c.fetchWith(r, fetchView{})
	if err != nil {
		return err
	}
	return r.show("fetch", p)
}

func (c *console) fetchFromPage(r *request) error {
	view := fetchView{Request: fetch.Request{
		Destination: r.field("destination"), DryRun: !r.checked("start"), Deliver: r.checked("deliver"),
		Search: fetch.Search{
			From: r.field("from"), To: r.field("to"), Accession: r.field("accession"), PatientID: r.field("patient_id"),
			Description: r.field("description"),
		},
	}}
	found, fault := c.Fetches.Start(r.Context(), r.actor(), view.Request)
	if fault == nil && found.Fetch != 0 {
		return r.finish("/fetch", "the fetch has begun. It goes on if you leave this page", nil)
	} else if fault == nil {
		view.Found = &found
	}
	p, err := c.fetchWith(r, view)
	switch {
	case err != nil:
		return err
	case fault != nil:
		return r.showAgain("fetch", p, fault)
	}
	return r.show("fetch", p)
}

func (c *console) cancelFetch(r *request) error {
	id, _ := strconv.ParseInt(r.id(), 10, 64) // No fetch has the number 0.
	return c.Fetches.Cancel(r.Context(), r.actor(), id)
}

func (c *console) cancelFetchFromPage(r *request) error {
	return r.finish("/fetch", "the fetch is cancelled. What has come stays on the node", c.cancelFetch(r))
}

func (c *console) postFetch(r *request) error {
	var body fetch.Request
	if err := r.decode(&body); err != nil {
		return err
	}
	return r.json(c.Fetches.Start(r.Context(), r.actor(), body))
}
