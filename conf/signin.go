package conf

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

// SignIn lets staff use the console with the site's own accounts. Without LDAP and OIDC, there are only local ones.
type SignIn struct {
	Recheck time.Duration `key:"recheck" default:"5m"` // how often the directory is asked about each person again
	Grace   time.Duration `key:"grace" default:"1h"`   // how long its last answer holds
	LDAP    *LDAP         `key:"ldap"`
	OIDC    *OIDC         `key:"oidc"`
}

// Group gives its members a role. Of several, the first counts.
type Group struct {
	Name string `key:"name" required:"true"`
	Role string `key:"role" required:"true" oneof:"administrator,reporter,viewer"`
}

// LDAP is an LDAP server or an Active Directory.
type LDAP struct {
	URL               string     `key:"url" required:"true"`
	TLS               *ClientTLS `key:"tls"`
	Username          string     `key:"username"` // as whom the node searches; anonymously if empty
	Password          string     `key:"password"`
	Base              string     `key:"base" required:"true"`
	Filter            string     `key:"filter" default:"(objectClass=*)"`
	NameAttribute     string     `key:"name_attribute" default:"uid"`
	FullNameAttribute string     `key:"full_name_attribute" default:"displayName"`
	Groups            []Group    `key:"groups"` // by their DNs
}

// Encrypted is false only for an ldap:// URL of this machine that has no TLS settings.
func (l LDAP) Encrypted() bool {
	u, err := url.Parse(l.URL)
	return err != nil || u.Scheme != "ldap" || l.TLS != nil || !Host(u.Hostname()).loopback()
}

// OIDC is an OpenID Connect provider, of which the node is a confidential client.
type OIDC struct {
	Issuer       string     `key:"issuer" required:"true"`
	TLS          *ClientTLS `key:"tls"`
	ClientID     string     `key:"client_id" required:"true"`
	ClientSecret string     `key:"client_secret" required:"true"`
	RedirectURL  string     `key:"redirect_url" required:"true"`
	Scopes       []string   `key:"scopes" default:"profile,offline_access"` // besides openid
	Prompt       []string   `key:"prompt" default:"consent" oneof:"consent,login,select_account"`
	NameClaim    string     `key:"name_claim" default:"preferred_username"`
	GroupsClaim  string     `key:"groups_claim" default:"groups"`
	Groups       []Group    `key:"groups"`
}

const callbackPath = "/login/oidc/callback"

func (l *loader) checkSignIn(s *Settings) error {
	if s.SignIn.Grace < 2*s.SignIn.Recheck {
		return l.fault("sign_in.grace", "would end between two checks; raise it to %v or more", 2*s.SignIn.Recheck)
	}
	return cmp.Or(l.checkLDAP("sign_in.ldap", s.SignIn.LDAP), l.checkOIDC("sign_in.oidc", s.SignIn.OIDC, &s.HTTP))
}

var attributeName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9-]*$`)

func (l *loader) checkLDAP(key string, d *LDAP) error {
	if d == nil {
		return nil
	}
	_, badFilter := ldap.CompileFilter(d.Filter)
	switch u, err := url.Parse(d.URL); {
	case err != nil || u.Hostname() == "" || u.Scheme != "ldap" && u.Scheme != "ldaps" || u.User != nil ||
		strings.Trim(u.Path+u.RawQuery, "/") != "":
		return l.fault(key+".url", "is not a server's address; write it as ldaps://dc.example.org, with no login or DN")
	case (d.Username == "") != (d.Password == ""):
		return l.fault(key, "has half a login; give both username and password, or neither to search anonymously")
	case !isDN(d.Base):
		return l.fault(key+".base", `is not a DN; write it in quotes, such as "ou=people,dc=example,dc=org"`)
	case badFilter != nil:
		return l.fault(key+".filter", "is not an LDAP filter; write it in brackets, such as (objectClass=person)")
	case !attributeName.MatchString(d.NameAttribute) || !attributeName.MatchString(d.FullNameAttribute):
		return l.fault(key, "names an attribute wrongly; use one word, such as uid, sAMAccountName or displayName")
	}
	for i, group := range d.Groups {
		if !isDN(group.Name) {
			return l.fault(fmt.Sprint(key, ".groups.", i, ".name"),
				`is not a DN; write it in quotes, such as "cn=radiologists,ou=groups,dc=example,dc=org"`)
		}
	}
	return cmp.Or(l.checkGroups(key, d.Groups), l.checkPeer(key, "", d.TLS))
}

func isDN(text string) bool {
	_, err := ldap.ParseDN(text)
	return err == nil
}

// checkOIDC also lets the console answer to the name to which the provider sends browsers.
func (l *loader) checkOIDC(key string, o *OIDC, console *HTTP) error {
	if o == nil {
		return nil
	}
	if _, ok := secureAddress(o.Issuer); !ok {
		return l.fault(key+".issuer", "is not an https address; give it exactly as the provider does, "+
			"such as https://login.example.org/realms/staff")
	}
	back, ok := secureAddress(o.RedirectURL)
	if !ok || back.Path != callbackPath {
		return l.fault(key+".redirect_url", "is not this console's https address with the path %s; "+
			"write it as https://dentinel.example.org%[1]s", callbackPath)
	}
	console.Hosts = append(console.Hosts, strings.ToLower(back.Hostname()))
	return cmp.Or(l.checkGroups(key, o.Groups), l.checkPeer(key, "", o.TLS))
}

// secureAddress allows http only where nothing crosses a network.
func secureAddress(text string) (*url.URL, bool) {
	u, ok := webAddress(text)
	return u, ok && u.User == nil && u.RawQuery+u.Fragment == "" && (u.Scheme == "https" || Host(u.Hostname()).loopback())
}

func (l *loader) checkGroups(key string, groups []Group) error {
	if len(groups) == 0 {
		return l.fault(key+".groups", "is missing, so nobody could sign in; list some, each with a name and a role")
	}
	return nil
}
