package console

import (
	"cmp"
	"context"
	"errors"
	"time"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
)

type auditView struct {
	Filter   admin.AuditFilter
	From, To string // as they were typed
	Lines    []auditLine
	Pager    pager
	CSV      string // the link to all that the filter finds
}

// Filtered reports whether the page shows less than the whole log.
func (v auditView) Filtered() bool {
	return v.Filter.Actor+v.Filter.Action+v.Filter.Text+v.From+v.To != ""
}

// auditLine is an entry with what the node knows of its scan today, which is nothing after a deletion.
type auditLine struct {
	admin.Entry
	Now admin.Job
}

func (r *request) auditFilter() (f admin.AuditFilter, err error) {
	f = admin.AuditFilter{Actor: r.field("actor"), Action: r.field("action"), Text: cmp.Or(r.field("q"), r.field("scan"))}
	if f.From, err = r.day("from", 0); err == nil {
		f.Until, err = r.day("to", 1)
	}
	return f, err
}

// zone is the time zone that the request names, as a page does for its browser, or else the node's.
func (r *request) zone() *time.Location {
	if zone, err := time.LoadLocation(cmp.Or(r.field("zone"), "Local")); err == nil {
		return zone
	}
	return time.Local
}

// day returns the start of the day that is some days after the date in a field, or the zero time if that is empty.
func (r *request) day(name string, later int) (time.Time, error) {
	if r.field(name) == "" {
		return time.Time{}, nil
	}
	day, err := time.ParseInLocation(time.DateOnly, r.field(name), r.zone())
	if err != nil {
		return day, invalid("%q is no date; write it as 2026-12-24", r.field(name))
	}
	return day.AddDate(0, 0, later), nil
}

// withScans returns a function that looks up the scan of an entry, once for each scan.
func (c *console) withScans(ctx context.Context) func(admin.Entry) (auditLine, error) {
	scans := map[string]admin.Job{"": {}}
	return func(e admin.Entry) (auditLine, error) {
		if _, known := scans[e.Scan]; !known {
			job, err := c.Scans.Job(ctx, e.Scan)
			if err != nil && !errors.Is(err, admin.ErrNotFound) {
				return auditLine{}, err
			}
			scans[e.Scan] = job
		}
		return auditLine{e, scans[e.Scan]}, nil
	}
}

func (c *console) readAudit(r *request, filter admin.AuditFilter) (admin.Page[admin.Entry], error) {
	entries, err := c.Audit.List(r.Context(), filter)
	if err != nil {
		return entries, err
	}
	return entries, c.auditAccess(r, audit.Read, admin.Job{}, "")
}

func (c *console) auditPage(r *request) error {
	filter, err := r.auditFilter()
	if err != nil {
		return err
	}
	filter.Offset, filter.Limit = r.offset(), pageSize
	entries, err := c.readAudit(r, filter)
	if err != nil {
		return err
	}
	view := auditView{
		Filter: filter, From: r.field("from"), To: r.field("to"), Pager: r.pager(len(entries.Items), entries.Total),
		CSV: "/audit.csv?" + r.URL.Query().Encode(),
	}
	withScan := c.withScans(r.Context())
	for _, e := range entries.Items {
		line, err := withScan(e)
		if err != nil {
			return err
		}
		view.Lines = append(view.Lines, line)
	}
	return r.show("audit", page{Title: "Audit log", Section: "audit", Data: view})
}

func (c *console) listAudit(r *request) error {
	filter, badDate := r.auditFilter()
	var badOffset, badLimit error
	filter.Offset, badOffset = r.number("offset")
	filter.Limit, badLimit = r.number("limit")
	if err := errors.Join(badDate, badOffset, badLimit); err != nil {
		return err
	}
	return r.json(c.readAudit(r, filter))
}
