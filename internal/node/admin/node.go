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
		Associations: n.Server.Associations(), DiskReserve: int64(s.Storage.Reserve), HL7Address: n.Server.HL7Address(),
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
	if status.AuditOwed, err = n.Index.CountUnsent(ctx); err != nil {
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
