package intake

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"slices"
	"time"

	"dentinel/dimse"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/index"
	"dentinel/internal/node/store/spool"
)

// Committer answers one modality's Storage Commitment requests (PS3.4 Annex J), as a dimse.CommitHandler. A scanner may
// then delete its only copy, and the node is not an archive, so an instance is committed only once a destination has
// it.
type Committer struct {
	Modality string
	Remote   func() (dimse.Remote, error) // how to call it now
	Timeout  time.Duration                // after which what no destination has taken is reported as failed
	Backoff  retry.Backoff
	Spool    *spool.Spool
	Index    *index.Index
	Log      *slog.Logger
}

// instance is the stored form of a reference.
type instance struct {
	ClassUID    string `json:"class"`
	InstanceUID string `json:"instance"`
	// Scans had it when the request came. A UID does not say under which patient it is meant, so all must be delivered.
	Scans []string `json:"scans,omitempty"`
}

// Commit returns once the request is on disk.
func (c *Committer) Commit(ctx context.Context, request dimse.CommitRequest) error {
	unsettled, err := c.Spool.Unsettled(c.Modality)
	if err != nil {
		return err
	}
	uids := make([]string, len(request.Instances))
	for i, reference := range request.Instances {
		uids[i] = reference.InstanceUID
	}
	settled, err := c.Index.Holders(ctx, c.Modality, uids)
	if err != nil {
		return err
	}
	instances, arriving := make([]instance, len(uids)), map[string]bool{}
	for i, uid := range uids {
		for _, scan := range unsettled[uid] {
			arriving[scan] = true
		}
		instances[i] = instance{request.Instances[i].ClassUID, uid, slices.Concat(settled[uid], unsettled[uid])}
	}
	c.Spool.MoveOn(c.Modality, arriving)
	text, err := json.Marshal(instances)
	if err != nil {
		return err
	}
	return c.Index.AddCommitment(ctx, c.Modality, request.TransactionUID, string(text))
}

// Run reports on each request as soon as all its instances are decided, until ctx ends.
func (c *Committer) Run(ctx context.Context) {
	var errorLog retry.ErrorLog
	for failures := 0; retry.Sleep(ctx, c.Backoff.After(failures)); {
		err := retry.Recover(func() error { return c.answerAll(ctx) })
		errorLog.Report(ctx, c.Log, "cannot report a storage commitment, and will try again", err)
		if failures++; err == nil {
			failures = 0
		}
	}
}

func (c *Committer) answerAll(ctx context.Context) error {
	requests, err := c.Index.Commitments(ctx, c.Modality)
	if err != nil || len(requests) == 0 {
		return err
	}
	// A series leaves the spool's list only after it has entered the index, so in this order none is missed.
	unsettled, err := c.Spool.Unsettled(c.Modality)
	if err != nil {
		return err
	}
	for _, request := range requests {
		report, err := c.judge(ctx, request, unsettled)
		if err == nil && report != nil {
			err = c.send(ctx, request, *report)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// judge returns nil while an instance is still on its way.
func (c *Committer) judge(
	ctx context.Context, request index.Commitment, unsettled map[string][]string,
) (*dimse.CommitReport, error) {
	var instances []instance
	if err := json.Unmarshal([]byte(request.Instances), &instances); err != nil {
		return nil, err
	}
	report := &dimse.CommitReport{TransactionUID: request.TransactionUID}
	reused := map[string]map[string]bool{}
	for _, i := range instances {
		statuses, err := c.Index.InstanceStatuses(ctx, c.Modality, i.InstanceUID)
		if err != nil {
			return nil, err
		}
		reference := dimse.Reference{ClassUID: i.ClassUID, InstanceUID: i.InstanceUID}
		reason, onItsWay := i.fate(statuses, unsettled[i.InstanceUID])
		if reason == dimse.StatusSuccess {
			if reason, err = c.checkReuse(i.InstanceUID, statuses, reused); err != nil {
				return nil, err
			}
		}
		switch {
		case onItsWay && time.Since(request.Created.Time) < c.Timeout:
			return nil, nil
		case reason == dimse.StatusSuccess:
			report.Committed = append(report.Committed, reference)
		default:
			report.Failed = append(report.Failed, dimse.Failure{Reference: reference, Reason: reason})
		}
	}
	return report, nil
}

// checkReuse fails a UID that stands for several images, since a destination holds only one of them. It keeps what it
// has read of each scan in reused.
func (c *Committer) checkReuse(
	uid string, statuses []index.InstanceStatus, reused map[string]map[string]bool,
) (dimse.Status, error) {
	for _, status := range statuses {
		if reused[status.Scan] == nil {
			contents, err := c.Spool.Contents(status.Scan)
			if errors.Is(err, fs.ErrNotExist) {
				return dimse.StatusNoSuchInstance, nil
			} else if err != nil {
				return 0, err
			}
			reused[status.Scan] = contents.Reused
		}
		if reused[status.Scan][uid] {
			return dimse.StatusProcessingFailure, nil
		}
	}
	return dimse.StatusSuccess, nil
}

// fate is success once a destination has the instance of each of its scans.
func (i instance) fate(statuses []index.InstanceStatus, unsettled []string) (reason dimse.Status, onItsWay bool) {
	scans := i.Scans
	if scans == nil { // The request came before the instance.
		scans = slices.Clone(unsettled)
		for _, status := range statuses {
			scans = append(scans, status.Scan)
		}
	}
	if scans == nil {
		return dimse.StatusNoSuchInstance, false
	}
	for _, scan := range scans {
		switch at := slices.IndexFunc(statuses, func(s index.InstanceStatus) bool { return s.Scan == scan }); {
		case slices.Contains(unsettled, scan), at >= 0 && statuses[at].Owed && !statuses[at].Delivered:
			reason, onItsWay = dimse.StatusProcessingFailure, true
		case at < 0:
			return dimse.StatusNoSuchInstance, false
		case statuses[at].ClassUID != i.ClassUID:
			return dimse.StatusClassConflict, false
		case !statuses[at].Delivered:
			return dimse.StatusProcessingFailure, false
		}
	}
	return reason, onItsWay
}

// send reports to the modality and closes the request. It also closes one whose report is refused, as happens when the
// modality has forgotten the request.
func (c *Committer) send(ctx context.Context, request index.Commitment, report dimse.CommitReport) error {
	remote, err := c.Remote()
	if err != nil {
		return err
	}
	err = remote.ReportCommitment(ctx, report)
	if answer, refused := errors.AsType[*dimse.StatusError](err); refused {
		c.Log.Warn("the modality refused a storage commitment report", "status", answer.Status.String())
	} else if err != nil {
		return err
	} else {
		c.Log.Info("storage commitment reported", "committed", len(report.Committed), "failed", len(report.Failed))
	}
	return c.Index.CloseCommitment(ctx, c.Modality, request)
}
