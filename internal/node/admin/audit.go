package admin

import (
	"context"
	"time"

	"dentinel/internal/node/store/index"
)

// Entry is a line of the audit log. It names scans by their ids, and holds no patient detail.
type Entry struct {
	Time    time.Time `json:"time"`
	Actor   string    `json:"actor"`
	Address string    `json:"address,omitempty"`
	Action  string    `json:"action"` // such as store, query, retrieve, view, download, sign or pause
	Scan    string    `json:"scan,omitempty"`
	Job     string    `json:"job,omitempty"`
	Detail  string    `json:"detail,omitempty"`
}

// AuditFilter chooses entries, newest first. Empty fields match all.
type AuditFilter struct {
	Actor, Action string // in any letter case
	Scan          string // one whole id
	// Text chooses scans in place of Scan: as a Filter's does, or by the start of an id. It also finds deleted ones.
	Text          string
	From, Until   time.Time
	Offset, Limit int
}

// Audit is the audit log.
type Audit struct{ node *Parts }

// Record adds lines, which must hold no patient detail. Their time is now, and their actor is by.
func (a *Audit) Record(ctx context.Context, by Actor, entries ...Entry) error {
	return a.node.Trail.Record(ctx, convert(entries, func(e Entry) index.Entry {
		return index.Entry{Actor: by.Name, Address: by.Address, Action: e.Action, Scan: e.Scan, Job: e.Job, Detail: e.Detail}
	})...)
}

// List returns a page of it.
func (a *Audit) List(ctx context.Context, f AuditFilter) (page Page[Entry], err error) {
	search, err := a.search(ctx, f)
	if err != nil {
		return page, err
	}
	offset, limit := window(f.Offset, f.Limit)
	entries, err := a.node.Index.AuditLog(ctx, search, offset, limit)
	if err != nil {
		return page, err
	}
	total, err := a.node.Index.CountAudited(ctx, search)
	return Page[Entry]{convert(entries, showEntry), total}, err
}

// Each visits all the entries that pass a filter, whatever its offset and limit.
func (a *Audit) Each(ctx context.Context, f AuditFilter, visit func(Entry) error) error {
	search, err := a.search(ctx, f)
	if err != nil {
		return err
	}
	for {
		entries, err := a.node.Index.AuditLog(ctx, search, 0, 500)
		if err != nil || len(entries) == 0 {
			return err
		}
		for _, e := range entries {
			if err := visit(showEntry(e)); err != nil {
				return err
			}
			search.Before = e.Number
		}
	}
}

func (a *Audit) search(ctx context.Context, f AuditFilter) (index.AuditSearch, error) {
	search := index.AuditSearch{Actor: f.Actor, Action: f.Action, From: f.From, Until: f.Until}
	if f.Scan != "" {
		search.Scans = []string{f.Scan}
	}
	if f.Text == "" {
		return search, nil
	}
	search.Scans = []string{}
	for _, p := range a.node.Spool.Active() {
		if index.Matches((&Scans{a.node}).arrival(p).Job, f.Text) {
			search.Scans = append(search.Scans, p.ID)
		}
	}
	stored, err := a.node.Index.AuditedScans(ctx, f.Text)
	search.Scans = append(search.Scans, stored...)
	return search, err
}

func showEntry(e index.Entry) Entry {
	return Entry{
		Time: e.Time.Time, Actor: e.Actor, Address: e.Address, Action: e.Action, Scan: e.Scan, Job: e.Job, Detail: e.Detail,
	}
}
