package console

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/datadir"
)

var (
	errSignIn      = refuse(http.StatusUnauthorized, "your session has ended; sign in again")
	errNewPassword = refuse(http.StatusForbidden, "choose a password of your own first")
)

func refuse(status int, format string, args ...any) error {
	return &api.Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(http.StatusBadRequest, format, args...) }

func notFound(format string, args ...any) error { return refuse(http.StatusNotFound, format, args...) }

func conflict(format string, args ...any) error { return refuse(http.StatusConflict, format, args...) }

// statuses lists the errors whose text is meant for the user.
var statuses = []struct {
	status int
	kinds  []error
}{
	{http.StatusBadRequest, []error{admin.ErrInvalid, account.ErrInvalid}},
	{http.StatusUnauthorized, []error{account.ErrDenied}},
	{http.StatusForbidden, []error{account.ErrNoRole}},
	{http.StatusNotFound, []error{admin.ErrNotFound, account.ErrNotFound}},
	{http.StatusConflict, []error{admin.ErrConflict, account.ErrStale}},
	{http.StatusInternalServerError, []error{admin.ErrDamaged}},
	{http.StatusBadGateway, []error{admin.ErrUnreachable}},
	{http.StatusInsufficientStorage, []error{datadir.ErrFull}},
}

// explain says what went wrong. The cause of an unforeseen error goes to the log alone.
func (r *request) explain(err error) *api.Error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		return refusal
	}
	if wait, ok := errors.AsType[account.TooSoon](err); ok {
		r.w.Header().Set("Retry-After", strconv.Itoa(wait.Seconds()))
		return &api.Error{Status: http.StatusTooManyRequests, Message: err.Error()}
	}
	for _, known := range statuses {
		for _, kind := range known.kinds {
			if errors.Is(err, kind) {
				return &api.Error{Status: known.status, Message: err.Error()}
			}
		}
	}
	r.logFailure(err)
	return &api.Error{
		Status: http.StatusInternalServerError, Message: "the node could not do this; its log gives the cause",
	}
}

// logFailure names the route, not the address, which may hold a search for a patient.
func (r *request) logFailure(err error) {
	if r.Context().Err() == nil {
		r.console.log.Error("a request failed", "route", r.Pattern, "account", r.user.Name, "error", err)
	}
}

func (r *request) fail(err error) {
	failure := r.explain(err)
	switch {
	case r.isAPI():
		if failure.Status == http.StatusUnauthorized {
			r.w.Header().Set("WWW-Authenticate", "Bearer")
		}
		err = r.writeJSON(failure.Status, failure)
	case errors.Is(err, errSignIn) && !r.isScript():
		err = r.redirect("/login" + r.resumeQuery())
	case errors.Is(err, errNewPassword) && !r.isScript():
		err = r.redirect("/password" + r.resumeQuery())
	default:
		err = r.render(failure.Status, "error", page{Title: headline(failure.Status), Data: failure.Message})
	}
	if err != nil {
		r.logFailure(err)
		http.Error(r.w, failure.Message, failure.Status)
	}
}

// resumeQuery notes the page to come back to after signing in or changing a password.
func (r *request) resumeQuery() string {
	next := r.URL.RequestURI()
	if r.Method != get {
		next = r.back("/")
	}
	if next == "/" {
		return ""
	}
	return "?next=" + url.QueryEscape(next)
}

func headline(status int) string {
	switch status {
	case http.StatusNotFound:
		return "Not found"
	case http.StatusUnauthorized, http.StatusForbidden:
		return "Not allowed"
	}
	return "That did not work"
}
