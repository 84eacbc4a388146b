package console

import (
	"errors"
	"fmt"
	"net/http"

	"dentinel/internal/console/account"
	"dentinel/internal/node/store/audit"
)

type loginForm struct {
	Name, Next string
	First      bool // nobody has signed in yet
	Shortest   int
	Directory  bool   // the password may be an LDAP server's
	Provider   string // the link that begins a single sign-on
}

func (c *console) signedOutPage(r *request, title string) page {
	first := c.accounts.FirstPassword() != "" && len(c.accounts.List()) == 1
	next := ownPath(r.field("next"), "/")
	return page{Title: title, Data: loginForm{
		r.field("name"), next, first, account.ShortestPassword, c.Node.Settings().SignIn.LDAP != nil, c.oidcLink(next),
	}}
}

func home(r *request) error {
	if r.user.Role == account.Reporter {
		return r.redirect("/worklist")
	}
	return r.redirect("/studies")
}

func (c *console) loginPage(r *request) error {
	if r.session != "" {
		return r.redirect(ownPath(r.field("next"), "/"))
	}
	return r.show("login", c.signedOutPage(r, "Sign in"))
}

func (c *console) signIn(r *request) error {
	user, secret, err := c.checkPassword(r)
	if err != nil {
		return c.refuseSignIn(r, err)
	}
	return c.welcome(r, user, secret, r.field("next"))
}

func (c *console) welcome(r *request, user account.Account, secret, next string) error {
	r.user = user
	r.setSession(secret)
	var detail string
	if user.Source != "" {
		detail = fmt.Sprintf("through %s, as %s, full name %q", user.Source, user.Role, user.FullName)
	}
	c.audit(r, audit.SignIn, detail)
	return r.redirect(ownPath(next, "/"))
}

func (c *console) refuseSignIn(r *request, err error) error {
	r.user = account.Account{Name: unknownAccount}
	switch {
	case errors.Is(err, account.ErrDirectory):
		c.log.Error("a sign-in failed", "error", err)
		err = refuse(http.StatusBadGateway, "%v", account.ErrDirectory)
	case r.claimed.Name != "":
		c.audit(r, audit.FailedSignIn, fmt.Sprintf("%.128q of %s: %v", r.claimed.Name, r.claimed.Source, err))
	case errors.Is(err, account.ErrDenied):
		// A name that is no account's is not kept: it is often a password in the wrong field.
		if known, err := c.accounts.Get(r.field("name")); err == nil {
			r.user = known
		}
		c.audit(r, audit.FailedSignIn, "")
	}
	r.user = account.Account{}
	return r.showAgain("login", c.signedOutPage(r, "Sign in"), err)
}

func (c *console) signOut(r *request) error {
	if err := c.accounts.SignOut(r.session); err != nil {
		r.logFailure(err)
	}
	c.audit(r, audit.SignOut, "")
	r.setSession("")
	return r.redirect("/login")
}

var errDirectoryPassword = conflict("your password is the directory's; change it there")

func (c *console) passwordPage(r *request) error {
	if r.user.Source != "" {
		return errDirectoryPassword
	}
	return r.show("password", c.signedOutPage(r, "Choose a password"))
}

func (c *console) changePassword(r *request) error {
	if r.user.Source != "" {
		return errDirectoryPassword
	}
	if r.PostFormValue("password") != r.PostFormValue("again") {
		return r.showAgain("password", c.signedOutPage(r, "Choose a password"),
			invalid("the two new passwords differ; type them again"))
	}
	secret, err := c.accounts.ChangePassword(r.user.Name, r.PostFormValue("current"),
		r.PostFormValue("password"), r.from())
	if err != nil {
		return r.showAgain("password", c.signedOutPage(r, "Choose a password"), err)
	}
	r.setSession(secret)
	c.audit(r, "password", "changed their own")
	return r.finish(ownPath(r.field("next"), "/"), "your password is changed", nil)
}
