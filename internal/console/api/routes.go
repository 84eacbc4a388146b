package api

import (
	"context"
	"net/http"
	"net/url"
	"strconv"

	"dentinel/internal/console/account"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/intake/fetch"
)

// Retraction asks to withdraw a scan's results.
type Retraction struct {
	Reason       string `json:"reason"`
	WrongPatient bool   `json:"wrong_patient,omitempty"`
}

// Resending asks to send results again: to one destination, or if that is empty to all.
type Resending struct {
	Destination string `json:"destination,omitempty"`
}

// Invitation is an account with the provisional password that it was just given.
type Invitation struct {
	account.Account
	Password string `json:"password"`
}

// Status returns the node at a glance.
func (c *Client) Status(ctx context.Context) (admin.Status, error) {
	return call[admin.Status](ctx, c, http.MethodGet, "/status", nil)
}

// Jobs lists scans, each as its current job.
func (c *Client) Jobs(ctx context.Context, filter admin.Filter) (admin.Page[admin.Job], error) {
	query := url.Values{
		"q": {filter.Text}, "sender": {filter.Sender}, "offset": {strconv.Itoa(filter.Offset)},
		"limit":    {strconv.Itoa(filter.Limit)},
		"unsigned": {strconv.FormatBool(filter.Unsigned)}, "signed": {strconv.FormatBool(filter.Signed)},
		"problems": {strconv.FormatBool(filter.Problems)},
	}
	for _, state := range filter.States {
		query.Add("state", string(state))
	}
	return call[admin.Page[admin.Job]](ctx, c, http.MethodGet, "/jobs?"+query.Encode(), nil)
}

// jobPath takes a job's id, or a scan's for its current job.
func jobPath(id string) string { return "/jobs/" + url.PathEscape(id) }

// Job returns all that is known of a job or a scan.
func (c *Client) Job(ctx context.Context, id string) (admin.Detail, error) {
	return call[admin.Detail](ctx, c, http.MethodGet, jobPath(id), nil)
}

// Act does admin.Complete, Release, Retry, Reanalyze, ConfirmIdentity or Resend (to all), and returns the scan's
// current job.
func (c *Client) Act(ctx context.Context, id string, action admin.Action) (admin.Job, error) {
	return call[admin.Job](ctx, c, http.MethodPost, jobPath(id)+"/"+string(action), nil)
}

// Resend sends results again, and returns the scan's current job.
func (c *Client) Resend(ctx context.Context, id string, r Resending) (admin.Job, error) {
	return call[admin.Job](ctx, c, http.MethodPost, jobPath(id)+"/resend", r)
}

// Retract withdraws a scan's results, and returns the copies to check by hand.
func (c *Client) Retract(ctx context.Context, id string, r Retraction) ([]admin.Copy, error) {
	return call[[]admin.Copy](ctx, c, http.MethodPost, jobPath(id)+"/retract", r)
}

// CorrectIdentity reissues a scan's report under an identity, and returns the new job.
func (c *Client) CorrectIdentity(ctx context.Context, id string, right identity.Identity) (admin.Job, error) {
	return call[admin.Job](ctx, c, http.MethodPost, jobPath(id)+"/"+string(admin.CorrectIdentity), right)
}

// Delete removes a scan with all its results; with force, even those that are still owed.
func (c *Client) Delete(ctx context.Context, id string, force bool) error {
	return c.Call(ctx, http.MethodDelete, jobPath(id)+"?force="+strconv.FormatBool(force), nil, nil)
}

// Accounts lists the console's accounts.
func (c *Client) Accounts(ctx context.Context) ([]account.Account, error) {
	return call[[]account.Account](ctx, c, http.MethodGet, "/accounts", nil)
}

// AddAccount makes an account of a name, a full name and a role.
func (c *Client) AddAccount(ctx context.Context, a account.Account) (Invitation, error) {
	return call[Invitation](ctx, c, http.MethodPost, "/accounts", a)
}

// ResetAccount enables an account, ends its sessions and tokens, and gives it a provisional password.
func (c *Client) ResetAccount(ctx context.Context, name string) (Invitation, error) {
	return call[Invitation](ctx, c, http.MethodPost, "/accounts/"+url.PathEscape(name)+"/reset", nil)
}

// Fetch searches a PACS, and unless it is a dry run has the node retrieve the studies.
func (c *Client) Fetch(ctx context.Context, r fetch.Request) (fetch.Found, error) {
	return call[fetch.Found](ctx, c, http.MethodPost, "/fetches", r)
}

// Fetches lists those that are under way, and the last that have ended.
func (c *Client) Fetches(ctx context.Context) ([]fetch.Progress, error) {
	return call[[]fetch.Progress](ctx, c, http.MethodGet, "/fetches", nil)
}

// CancelFetch ends one.
func (c *Client) CancelFetch(ctx context.Context, id int64) error {
	return c.Call(ctx, http.MethodPost, "/fetches/"+strconv.FormatInt(id, 10)+"/cancel", nil, nil)
}
