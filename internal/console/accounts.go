package console

import (
	"fmt"
	"time"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
)

type accountsView struct {
	Accounts []account.Account
	Tokens   []account.Token
	New      account.Account // as the form was filled in
}

func (c *console) accountsWith(form account.Account) page {
	return page{Title: "Accounts", Section: "accounts", Data: accountsView{c.accounts.List(), c.accounts.Tokens(""), form}}
}

func (c *console) accountsPage(r *request) error {
	return r.show("accounts", c.accountsWith(account.Account{Role: account.Viewer}))
}

func (c *console) ownAccountPage(r *request) error {
	return r.show("account", page{Title: "Your account", Section: "account", Data: c.accounts.Tokens(r.user.Name)})
}

func (r *request) accountForm(name string) account.Account {
	return account.Account{
		Name: name, FullName: r.field("full_name"), Role: account.Role(r.field("role")), Disabled: r.checked("disabled"),
	}
}

func (c *console) addAccountFromPage(r *request) error {
	form := r.accountForm(r.field("name"))
	invitation, err := c.addAccount(r, form)
	if err != nil {
		return r.showAgain("accounts", c.accountsWith(form), err)
	}
	return r.invite(invitation)
}

func (c *console) updateAccountFromPage(r *request) error {
	location := "/accounts"
	if r.PathValue("name") == r.user.Name { // who may no longer be an administrator
		location = "/account"
	}
	_, err := c.updateAccount(r, r.accountForm(r.PathValue("name")))
	return r.finish(location, "the account is saved", err)
}

func (c *console) resetAccountFromPage(r *request) error {
	if r.PathValue("name") == r.user.Name { // The reset would end the session that is to show the password.
		return r.redirect("/password")
	}
	invitation, err := c.resetAccount(r)
	if err != nil {
		return r.finish("/accounts", "", err)
	}
	return r.invite(invitation)
}

func (r *request) invite(i api.Invitation) error {
	text := fmt.Sprintf("give this password to %s, who must change it at the first sign-in. It is shown only now", i.Name)
	return r.tell("/accounts", flash{"good", text, i.Password})
}

func (c *console) postAccount(r *request) error {
	var a account.Account
	if err := r.decode(&a); err != nil {
		return err
	}
	return r.json(c.addAccount(r, a))
}

func (c *console) putAccount(r *request) error {
	a, err := c.accounts.Get(r.PathValue("name"))
	if err != nil {
		return err
	}
	if err := r.decode(&a); err != nil {
		return err
	}
	a.Name = r.PathValue("name")
	return r.json(c.updateAccount(r, a))
}

func describe(a account.Account) string {
	return fmt.Sprintf("%s: %s, %s, full name %q", a.Name, a.Role, a.State(), a.FullName)
}

func (c *console) addAccount(r *request, a account.Account) (api.Invitation, error) {
	a, password, err := c.accounts.Add(a)
	if err == nil {
		c.audit(r, "account", "added "+describe(a))
	}
	return api.Invitation{Account: a, Password: password}, err
}

func (c *console) updateAccount(r *request, a account.Account) (account.Account, error) {
	if err := c.accounts.Update(a, r.field("version")); err != nil {
		return a, err
	}
	a, err := c.accounts.Get(a.Name)
	c.audit(r, "account", "changed "+describe(a))
	return a, err
}

func (c *console) resetAccount(r *request) (api.Invitation, error) {
	if a, err := c.accounts.Get(r.PathValue("name")); err == nil && a.Unchanged(r.field("version")) != nil {
		return api.Invitation{}, account.ErrStale // A reset would enable an account that was disabled meanwhile.
	}
	password, err := c.accounts.Reset(r.PathValue("name"))
	if err != nil {
		return api.Invitation{}, err
	}
	a, err := c.accounts.Get(r.PathValue("name"))
	c.audit(r, "password", "reset that of "+a.Name)
	return api.Invitation{Account: a, Password: password}, err
}

func (c *console) addToken(r *request) error {
	const longestDays = 3650
	days, err := r.number("days")
	if err != nil {
		return err
	}
	secret, err := c.accounts.AddToken(r.user.Name, r.field("purpose"), time.Duration(min(days, longestDays))*24*time.Hour)
	if err != nil {
		return r.finish("/account", "", err)
	}
	c.audit(r, "token", fmt.Sprintf("made one for %q", r.field("purpose")))
	return r.tell("/account", flash{"good", "this is the new token. It is shown only now", secret})
}

func (c *console) revokeToken(r *request) error {
	token, err := c.accounts.RevokeToken(r.id(), r.user)
	if err == nil {
		c.audit(r, "token", fmt.Sprintf("revoked that of %s for %q", token.Account, token.Purpose))
	}
	return r.finish(r.back("/account"), "the token is revoked", err)
}
