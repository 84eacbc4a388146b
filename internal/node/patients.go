package node

import (
	"context"
	"io"
	"strings"

	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/node/store/backup"
)

// Reviews returns the service for correcting and signing reports.
func (n *Node) Reviews() *review.Service { return n.reviews }

// Patients finds, exports and erases patients. Call it once, since it holds the lock that lets one erasure run at a
// time.
func (n *Node) Patients() *erasure.Patients { return erasure.New(n.admin) }

// finishErasures runs before anything is analysed or delivered, so that nothing of an erased patient leaves the node.
func (n *Node) finishErasures(ctx context.Context) {
	if err := n.Patients().Resume(ctx); err != nil {
		n.log.Error("cannot complete an erasure", "error", err)
	}
}

// Backup streams the data folder as a tar. The node goes on working, but whatever would remove a file waits for the
// end. Unless damage is allowed, it first reads all the scans and results, and refuses if one is missing or damaged.
func (n *Node) Backup(ctx context.Context, by admin.Actor, w io.Writer, allowDamaged bool) error {
	n.removals.RLock()
	defer n.removals.RUnlock()
	if !allowDamaged {
		if damaged, err := n.jobs.Damaged(ctx); err != nil {
			return err
		} else if damaged != nil {
			return admin.Fail(admin.ErrDamaged, "no backup was made, since files are missing or damaged in the scans %s; "+
				"check the disk and keep the older backups, then send those scans again or delete them, "+
				"or back up the rest with --allow-damaged", strings.Join(damaged[:min(len(damaged), 20)], ", "))
		}
	}
	if err := n.admin.Audit.Record(ctx, by, admin.Entry{Action: backup.Action}); err != nil {
		return err
	}
	return backup.Write(ctx, n.dir, n.index, w)
}
