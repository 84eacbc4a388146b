package adt

import (
	"context"
	"errors"
	"time"

	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/spool"
)

// Kick makes Run look at the updates now.
func (f *Feed) Kick() {
	select {
	case f.kicked <- struct{}{}:
	default:
	}
}

// Run applies updates until ctx ends.
func (f *Feed) Run(ctx context.Context) {
	var errorLog retry.ErrorLog
	for failures := 0; ctx.Err() == nil; {
		waiting, err := f.advanceAll(ctx)
		if errorLog.Report(ctx, f.node.Node.Log, "cannot apply a patient's update, and will try again", err); err != nil {
			failures++
			retry.Sleep(ctx, delivery.Backoff(f.node.Node.Settings()).After(failures))
			continue
		}
		failures = 0
		var again <-chan time.Time // Nothing tells when a copy has ceased to arrive.
		if waiting {
			again = time.After(f.node.Node.Settings().DICOM.Quiet)
		}
		select {
		case <-ctx.Done():
		case <-f.kicked:
		case <-again:
		}
	}
}

func (f *Feed) advanceAll(ctx context.Context) (waiting bool, err error) {
	updates, err := f.node.Node.Index.UpdatesToDecide(ctx)
	for _, u := range updates {
		fault := retry.Recover(func() error { return f.advance(ctx, u.ScanID) })
		if errors.Is(fault, admin.ErrConflict) {
			waiting = true
		} else {
			err = errors.Join(err, fault)
		}
	}
	return waiting, err
}

// advance takes the next step with a scan's update. After a crash between a correction and the removal of its update,
// that step is to drop it.
func (f *Feed) advance(ctx context.Context, scanID string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	node := f.node.Node
	updates, err := node.Index.UpdatesTo(ctx, "", []string{scanID})
	if err != nil || len(updates) == 0 {
		return err
	}
	u := updates[0]
	job, err := f.node.Scans.Job(ctx, scanID)
	if errors.Is(err, admin.ErrNotFound) {
		return node.Index.DropUpdate(ctx, scanID)
	} else if err != nil {
		return err
	} else if job.State == admin.Receiving {
		return lifecycle.Refusal("the scan is still arriving")
	}
	c, err := node.Jobs.Case(ctx, job.ID)
	if err != nil {
		return err
	}
	right := c.Updated(u)
	target, err := node.Spool.ScanID(ctx, spool.UIDs{Study: job.StudyUID, Series: job.SeriesUID}, right)
	if err != nil {
		return err
	}
	switch c.NextStep(u, target) {
	case lifecycle.Wait:
		return nil
	case lifecycle.Ask:
		return f.ask(ctx, u, job.ID, right)
	case lifecycle.Apply:
		_, err := f.reviews.CorrectIdentity(ctx, admin.Actor{Name: actor, Address: u.Address}, job.ID, right)
		if errors.Is(err, admin.ErrDamaged) || errors.Is(err, admin.ErrInvalid) { // Another try would end the same way.
			return f.ask(ctx, u, job.ID, right)
		} else if err != nil {
			return err
		}
	}
	return node.Index.DropUpdate(context.WithoutCancel(ctx), scanID)
}

// ask marks the update last, since one that is marked and has no offer counts as decided.
func (f *Feed) ask(ctx context.Context, u lifecycle.Update, jobID string, right identity.Identity) error {
	node := f.node.Node
	if err := node.Jobs.Offer(ctx, jobID, right); err != nil {
		return err
	}
	node.Log.Warn("an ADT message is not applied by itself; correct or confirm the scan's identity", "series", u.ScanID)
	u.Asked = true
	return node.Index.SaveUpdates(ctx, u)
}
