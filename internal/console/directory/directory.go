// Package directory asks the site's LDAP server or OpenID Connect provider who somebody is, and which role they have.
// None of its errors holds a password or a token.
package directory

import (
	"cmp"
	"crypto/tls"
	"time"

	"dentinel/conf"
	"dentinel/internal/console/account"
)

// The sources of accounts.
const (
	SourceLDAP = "ldap"
	SourceOIDC = "oidc"
)

// timeout bounds all that is asked about one person.
const timeout = 10 * time.Second

// roleOf returns the role of the first group that has somebody, or "".
func roleOf(groups []conf.Group, has func(group string) (bool, error)) (account.Role, error) {
	for _, group := range groups {
		if member, err := has(group.Name); err != nil {
			return "", err
		} else if member {
			return account.Role(group.Role), nil
		}
	}
	return "", nil
}

func tlsConfig(settings *conf.ClientTLS) (*tls.Config, error) {
	return cmp.Or(settings, &conf.ClientTLS{}).Config()
}
