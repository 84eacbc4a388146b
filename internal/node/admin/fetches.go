package admin

import (
	"context"
	"errors"
	"fmt"

	"dentinel/internal/node/intake/fetch"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
)

// Fetches retrieve studies that a PACS has already.
type Fetches struct{ node *Parts }

// Start searches a destination, and unless it is a dry run has the node retrieve what it lacks.
func (f *Fetches) Start(ctx context.Context, by Actor, r fetch.Request) (fetch.Found, error) {
	found, err := f.node.Fetcher.Start(ctx, by.Name, r)
	if _, invalid := errors.AsType[fetch.Invalid](err); invalid {
		return found, Fail(ErrInvalid, "%v", err)
	} else if _, unanswered := errors.AsType[fetch.Unanswered](err); unanswered {
		return found, Fail(ErrUnreachable, "%v", err)
	} else if err != nil {
		return found, err
	}
	detail := fmt.Sprintf("found %d studies in %s", len(found.Studies), r.Destination)
	if found.Fetch != 0 {
		detail += fmt.Sprintf("; fetch %d, deliver %v", found.Fetch, r.Deliver)
	}
	f.node.record(ctx, by, index.Entry{Action: audit.Fetch, Detail: detail})
	return found, nil
}

// List returns those that are under way and the last that have ended, the newest first.
func (f *Fetches) List(ctx context.Context) ([]fetch.Progress, error) {
	return f.node.Fetcher.List(ctx)
}

// Cancel ends one. What has come stays on the node.
func (f *Fetches) Cancel(ctx context.Context, by Actor, id int64) error {
	if cancelled, err := f.node.Fetcher.Cancel(ctx, id); err != nil {
		return err
	} else if !cancelled {
		return Fail(ErrNotFound, "no fetch with that number is under way")
	}
	f.node.record(ctx, by, index.Entry{Action: "cancel fetch", Detail: fmt.Sprint("fetch ", id)})
	return nil
}
