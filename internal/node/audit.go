package node

import (
	"context"
	"math"

	"dentinel/internal/node/atna"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
)

func (n *Node) openAudit(ctx context.Context) error {
	n.audit = &audit.Trail{Index: n.index, Log: n.log}
	if n.settings.Audit.Repository != "" {
		n.audit.Subject = n.subject
		n.audit.Note(ctx, index.Entry{Actor: string(n.settings.DICOM.AETitle), Action: audit.Start})
		return nil
	}
	owed, err := n.index.CountUnsent(ctx)
	if err != nil || owed == 0 {
		return err
	}
	n.log.Warn("audit.repository is no longer set, so what it was owed stays in the audit log only", "events", owed)
	return n.index.Sent(ctx, math.MaxInt64)
}

// subject is empty for a scan that has just been deleted.
func (n *Node) subject(ctx context.Context, scanID string) index.Subject {
	if settled, err := n.index.Subject(ctx, scanID); err == nil {
		return settled
	}
	arriving, _ := n.admin.Scans.Job(ctx, scanID)
	return index.Subject{StudyUID: arriving.StudyUID, PatientID: arriving.Patient.ID, Issuer: arriving.Patient.Issuer}
}

// runAuditRepository leaves the event of the stop to be sent after the next start.
func (n *Node) runAuditRepository(ctx context.Context) {
	if n.settings.Audit.Repository != "" {
		atna.New(n.settings).Run(ctx, n.index, delivery.Backoff(n.settings), n.log)
		n.audit.Note(ctx, index.Entry{Actor: string(n.settings.DICOM.AETitle), Action: audit.Stop})
	}
}
