package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"dentinel/internal/console/account"
	"dentinel/internal/console/directory"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/retry"
)

// attemptCookie holds a sign-in while the browser is at the provider.
const attemptCookie, oidcPath = "dentinel_sign_in", "/login/oidc"

// checkPassword asks the directory only about a name that has no password here.
func (c *console) checkPassword(r *request) (account.Account, string, error) {
	name, password, settings := r.field("name"), r.PostFormValue("password"), c.Node.Settings().SignIn.LDAP
	if settings == nil || c.accounts.HasPassword(name) {
		return c.accounts.SignIn(name, password, r.from())
	}
	return c.accounts.SignInThrough(func() (account.Person, error) {
		// A caller who hangs up must not pass for an outage, in which a guess does not count.
		p, err := directory.LDAP{Settings: *settings}.Authenticate(context.WithoutCancel(r.Context()), name, password)
		r.claimed = p
		return p, err
	}, name, r.from())
}

// oidcLink begins a sign-in under the name at which it will end, since only that gets the cookie.
func (c *console) oidcLink(next string) string {
	if settings := c.Node.Settings().SignIn.OIDC; settings != nil {
		return strings.TrimSuffix(settings.RedirectURL, "/callback") + "?next=" + url.QueryEscape(next)
	}
	return ""
}

func (c *console) provider() (directory.OIDC, error) {
	if settings := c.Node.Settings().SignIn.OIDC; settings != nil {
		return directory.OIDC{Settings: *settings}, nil
	}
	return directory.OIDC{}, notFound("this node has no single sign-on")
}

func (c *console) beginOIDC(r *request) error {
	provider, err := c.provider()
	if err != nil {
		return err
	}
	location, attempt, err := provider.Begin(r.Context(), ownPath(r.field("next"), "/"))
	if err != nil {
		return c.refuseSignIn(r, fmt.Errorf("%w: %w", account.ErrDirectory, err))
	}
	r.setCookie(attemptCookie, attempt, oidcPath, directory.AttemptLasts)
	return r.redirect(location)
}

func (c *console) finishOIDC(r *request) error {
	provider, err := c.provider()
	if err != nil {
		return err
	}
	var attempt, next string
	if cookie, err := r.Cookie(attemptCookie); err == nil {
		attempt = cookie.Value
	}
	r.setCookie(attemptCookie, "", oidcPath, 0)
	switch r.claimed, next, err = provider.Finish(r.Context(), attempt, r.URL.Query()); {
	case errors.Is(err, directory.ErrAttempt):
		return c.refuseSignIn(r, refuse(http.StatusBadRequest, "%v", err))
	case errors.Is(err, account.ErrDenied):
		return c.refuseSignIn(r, refuse(http.StatusUnauthorized, "the sign-in was cancelled or refused"))
	case err != nil:
		return c.refuseSignIn(r, fmt.Errorf("%w: %w", account.ErrDirectory, err))
	}
	user, secret, err := c.accounts.Admit(r.claimed)
	if err != nil {
		return c.refuseSignIn(r, err)
	}
	return c.welcome(r, user, secret, next)
}

// Run asks the directories about their people again and again, until ctx ends.
func (c *console) Run(ctx context.Context) {
	settings, directories := c.Node.Settings().SignIn, map[string]account.Directory{}
	if settings.LDAP != nil {
		directories[directory.SourceLDAP] = directory.LDAP{Settings: *settings.LDAP}
	}
	if settings.OIDC != nil {
		directories[directory.SourceOIDC] = directory.OIDC{Settings: *settings.OIDC}
	}
	record := func(a account.Account) {
		entry := admin.Entry{Action: "account", Detail: "changed " + describe(a)}
		_ = c.Audit.Record(ctx, admin.Actor{Name: "the directory"}, entry) // It logs a failure.
	}
	var errorLog retry.ErrorLog
	for first := true; first || retry.Sleep(ctx, settings.Recheck); first = false {
		errorLog.Report(ctx, c.log, "the directory does not confirm an account", c.accounts.Recheck(ctx, directories, record))
	}
}
