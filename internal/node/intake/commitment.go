package intake

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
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
}

// Commit returns once the request is on disk.
func (c *Committer) Commit(ctx context.Context, request dimse.CommitRequest) error {
	instances := make([]instance, len(request.Instances))
	for i, reference := range request.Instances {
		instances[i] = instance(reference)
	}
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
	unsettled, err := c.Spool.Unsettled()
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
	ctx context.Context, request index.Commitment, unsettled map[string]bool,
) (*dimse.CommitReport, error) {
	var instances []instance
	if err := json.Unmarshal([]byte(request.Instances), &instances); err != nil {
		return nil, err
	}
	report := &dimse.CommitReport{TransactionUID: request.TransactionUID}
	for _, i := range instances {
		status, err := c.Index.InstanceStatus(ctx, c.Modality, i.InstanceUID)
		if err != nil {
			return nil, err
		}
		reason := dimse.StatusProcessingFailure
		switch onItsWay := unsettled[i.InstanceUID] || status.Owed && !status.Delivered; {
		case onItsWay && time.Since(request.Created.Time) < c.Timeout:
			return nil, nil
		case onItsWay:
		case status.ClassUID == "":
			reason = dimse.StatusNoSuchInstance
		case status.ClassUID != i.ClassUID:
			reason = dimse.StatusClassConflict
		case status.Delivered:
			report.Committed = append(report.Committed, dimse.Reference(i))
			continue
		}
		report.Failed = append(report.Failed, dimse.Failure{Reference: dimse.Reference(i), Reason: reason})
	}
	return report, nil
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
