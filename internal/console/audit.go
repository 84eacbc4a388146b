package console

import (
	"errors"

	"dentinel/internal/node/admin"
)

type auditView struct {
	Filter  admin.AuditFilter
	Entries []admin.Entry
	Pager   pager
}

func (r *request) auditFilter() admin.AuditFilter {
	return admin.AuditFilter{Actor: r.field("actor"), Action: r.field("action"), Scan: r.field("scan")}
}

func (c *console) auditPage(r *request) error {
	filter := r.auditFilter()
	filter.Offset, filter.Limit = r.offset(), pageSize
	entries, err := c.Audit.List(r.Context(), filter)
	if err != nil {
		return err
	}
	return r.show("audit", page{
		Title: "Audit log", Section: "audit",
		Data: auditView{filter, entries.Items, r.pager(len(entries.Items), entries.Total)},
	})
}

func (c *console) listAudit(r *request) error {
	filter := r.auditFilter()
	var badOffset, badLimit error
	filter.Offset, badOffset = r.number("offset")
	filter.Limit, badLimit = r.number("limit")
	if err := errors.Join(badOffset, badLimit); err != nil {
		return err
	}
	return r.json(c.Audit.List(r.Context(), filter))
}
