package console

import (
	"errors"

	"dentinel/internal/console/account"
	"dentinel/internal/node/store/audit"
)

type loginForm struct {
	Name, Next string
	First      bool // nobody has signed in yet
	Shortest   int
}

func (c *console) signedOutPage(r *request, title string) page {
	first := c.accounts.FirstPassword() != "" && len(c.accounts.List()) == 1
	return page{
		Title: title, Data: loginForm{r.field("name"), ownPath(r.field("next"), "/"), first, account.ShortestPassword},
	}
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
	user, secret, err := c.accounts.SignIn(r.field("name"), r.PostFormValue("password"), r.from())
	if errors.Is(err, account.ErrDenied) {
		// A name that is no account's is not kept: it is often a password in the wrong field.
		if r.user, _ = c.accounts.Get(r.field("name")); r.user.Name == "" {
			r.user.Name = unknownAccount
		}
		c.audit(r, audit.FailedSignIn, "")
	}
	if err != nil {
		r.user = account.Account{}
		return r.showAgain("login", c.signedOutPage(r, "Sign in"), err)
	}
	r.user = user
	r.setSession(secret)
	c.audit(r, audit.SignIn, "")
	return r.redirect(ownPath(r.field("next"), "/"))
}

func (c *console) signOut(r *request) error {
	if err := c.accounts.SignOut(r.session); err != nil {
		r.logFailure(err)
	}
	c.audit(r, audit.SignOut, "")
	r.setSession("")
	return r.redirect("/login")
}

func (c *console) passwordPage(r *request) error {
	return r.show("password", c.signedOutPage(r, "Choose a password"))
}

func (c *console) changePassword(r *request) error {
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
