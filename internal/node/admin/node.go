package admin

import (
	"context"

	"dentinel/conf"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/index"
)

// Node is the node as a whole.
type Node struct {
	*Parts
	scans *Scans
}

// Settings returns those in force, which the caller must not change.
func (n *Node) Settings() *conf.Settings { return n.Registry.Settings() }

// Status returns a summary of the node's state.
func (n *Node) Status(ctx context.Context) (status Status, err error) {
	s := n.Settings()
	status = Status{
		AETitle: string(s.DICOM.AETitle), Address: n.Server.DICOMAddress(), Started: n.Jobs.Started,
		Associations: n.Server.Associations(), DiskReserve: int64(s.Storage.Reserve),
	}
	if err := n.Server.Ready(ctx); err != nil {
		status.Problem = err.Error()
	}
	status.DiskFree, _ = n.Dir.Free() // Problem reports a disk that does not answer.
	if status.Paused, err = n.Index.Paused(ctx); err != nil {
		return status, err
	}
	if status.Scans, status.Doubted, err = n.scans.count(ctx); err != nil {
		return status, err
	}
	debts, err := n.Index.Debts(ctx)
	status.Debts = convert(debts, func(d index.Debt) Debt {
		_, known := peers.Destination(s, d.Destination)
		return Debt{d.Destination, d.Objects, d.Oldest.Time, d.Reason, !known}
	})
	return status, err
}

// Pause stops or resumes all delivery, by push and by query. It outlasts a restart. An object that is on the wire still
// arrives.
func (n *Node) Pause(ctx context.Context, by Actor, paused bool) error {
	if err := n.Index.Pause(ctx, paused); err != nil {
		return err
	}
	n.record(ctx, by, index.Entry{Action: map[bool]string{true: "pause", false: "resume"}[paused]})
	n.Server.Wake()
	return nil
}

// Audit is the audit log.
type Audit struct{ node *Parts }

// Record adds a line, which must hold no patient detail. Its time is now, and its actor is by.
func (a *Audit) Record(ctx context.Context, by Actor, e Entry) error {
	return a.node.Trail.Record(ctx, index.Entry{
		Actor: by.Name, Address: by.Address, Action: e.Action, Scan: e.Scan, Job: e.Job, Detail: e.Detail,
	})
}

// List returns a page of it.
func (a *Audit) List(ctx context.Context, f AuditFilter) (Page[Entry], error) {
	offset, limit := window(f.Offset, f.Limit)
	entries, total, err := a.node.Index.AuditLog(ctx, index.Entry{Actor: f.Actor, Action: f.Action, Scan: f.Scan},
		offset, limit)
	return Page[Entry]{convert(entries, func(e index.Entry) Entry {
		return Entry{
			Time: e.Time.Time, Actor: e.Actor, Address: e.Address, Action: e.Action, Scan: e.Scan, Job: e.Job, Detail: e.Detail,
		}
	}), total}, err
}
