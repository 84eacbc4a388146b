package console

import (
	"context"
	"slices"

	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
)

type listView struct {
	Search string
	Tab    string
	Tabs   []tab
	Jobs   []admin.Job
	Pager  pager
	Open   map[string]string // who has each scan open for review
}

type tab struct {
	Key, Name string
	States    []admin.State
	Problems  bool
	Link      string
}

var studyTabs = []tab{
	{Key: "all", Name: "All"},
	{
		Key: "active", Name: "In progress",
		States: []admin.State{admin.Receiving, admin.Queued, admin.Analysing, admin.Delivering},
	},
	{Key: "review", Name: "Awaiting signature", States: []admin.State{admin.Review}},
	{Key: "done", Name: "Done", States: []admin.State{admin.Delivered, admin.Analysed}},
	{Key: "trouble", Name: "Problems", Problems: true},
	{Key: "retracted", Name: "Retracted", States: []admin.State{admin.Retracted}},
	{Key: "skipped", Name: "Skipped", States: []admin.State{admin.Skipped, admin.Replaced}},
}

// list finds the page of scans that the query asks for, among those that pass a filter.
func (c *console) list(r *request, tabs []tab, filter admin.Filter) (listView, error) {
	tabs = slices.Clone(tabs)
	for i := range tabs {
		tabs[i].Link = r.linkWith("show", tabs[i].Key)
	}
	chosen := tabs[max(0, slices.IndexFunc(tabs, func(t tab) bool { return t.Key == r.field("show") }))]
	filter.Text, filter.States, filter.Offset, filter.Limit = r.field("q"), chosen.States, r.offset(), pageSize
	filter.Problems = chosen.Problems
	found, err := c.listScans(r, filter)
	return listView{
		Search: filter.Text, Tab: chosen.Key, Tabs: tabs, Jobs: found.Items, Pager: r.pager(len(found.Items), found.Total),
	}, err
}

func (c *console) studiesPage(r *request) error {
	view, err := c.list(r, studyTabs, admin.Filter{})
	if err != nil {
		return err
	}
	return r.show("studies", page{Title: "Studies", Section: "studies", Data: view})
}

type conflictsView struct {
	Doubted []admin.Detail
	Pager   pager
}

func (c *console) conflictsPage(r *request) error {
	doubted, err := c.Scans.List(r.Context(), admin.Filter{Doubted: true, Offset: r.offset(), Limit: pageSize})
	if err != nil {
		return err
	}
	view := conflictsView{Pager: r.pager(len(doubted.Items), doubted.Total)}
	shown := slices.Clone(doubted.Items)
	for _, job := range doubted.Items {
		detail, err := c.Scans.Get(r.Context(), job.ID)
		if err != nil {
			return err
		}
		if view.Doubted = append(view.Doubted, detail); detail.Conflict != nil {
			shown = append(shown, *detail.Conflict)
		}
	}
	if err := c.auditList(r, audit.View, shown, "the Conflicts page"); err != nil {
		return err
	}
	return r.show("conflicts", page{Title: "Identity conflicts", Section: "conflicts", Data: view})
}

// plainActions need no more than a click. Each has the words that tell of its success.
var plainActions = map[admin.Action]string{
	admin.Complete:  "the scan is taken as complete",
	admin.Release:   "the scan is released under this identity",
	admin.Retry:     "trying again",
	admin.Reanalyze: "a new analysis is queued",
	admin.Resend:    "the results are queued to be sent again",

	admin.ConfirmIdentity: "the scan is confirmed as this patient's",
	admin.SkipMessage:     "the message is skipped. Check the report in the RIS by hand",
}

// act does one of plainActions, and returns the scan's id, as the job may be another afterwards.
func (c *console) act(r *request, action admin.Action, destination string) (scan string, err error) {
	job, err := c.Scans.Job(r.Context(), r.id())
	if err != nil {
		return "", err
	}
	do := map[admin.Action]changeFunc{
		admin.Complete: c.Scans.Complete, admin.Release: c.Scans.Release, admin.Retry: c.Scans.Retry,
		admin.Reanalyze: c.Scans.Reanalyze, admin.ConfirmIdentity: c.Scans.ConfirmIdentity,
		admin.SkipMessage: c.Scans.SkipMessage,
		admin.Resend: func(ctx context.Context, by admin.Actor, id string) error {
			return c.Scans.Resend(ctx, by, id, destination)
		},
	}
	return job.Scan, do[action](r.Context(), r.actor(), r.id())
}

func (c *console) actFromPage(action admin.Action) func(*request) error {
	return func(r *request) error {
		scan, err := c.act(r, action, r.field("destination"))
		if scan == "" {
			return err
		}
		return r.finish("/studies/"+scan, plainActions[action], err)
	}
}

func (c *console) retractFromPage(r *request) error {
	if r.field("reason") == "" {
		return r.finish("/studies/"+r.id(), "", admin.ErrNoReason)
	}
	_, err := c.Scans.Retract(r.Context(), r.actor(), r.id(), r.field("reason"), r.checked("wrong_patient"))
	return r.finish("/studies/"+r.id(), "", err) // The study's page tells of it, and lists the copies.
}

func (c *console) correctIdentityFromPage(r *request) error {
	job, err := c.reviews.CorrectIdentity(r.Context(), r.actor(), r.id(), identity.Identity{
		Name: r.field("name"), ID: r.field("patient_id"), Issuer: r.field("issuer"), BirthDate: r.field("birth_date"),
		Sex: r.field("sex"), Accession: r.field("accession"),
	})
	if err != nil {
		return r.finish("/studies/"+r.id(), "", err)
	}
	return r.finish("/studies/"+job.Scan, "the report is reissued under this identity, and the old one is retracted", nil)
}

func (c *console) deleteFromPage(r *request) error {
	defer c.openScans.closeAll()
	return r.finish("/studies", "the scan and its results are deleted from this node",
		c.Scans.Delete(r.Context(), r.actor(), r.id(), r.checked("force")))
}
