package directory

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"

	"dentinel/conf"
	"dentinel/internal/console/account"
)

// LDAP is an LDAP server or an Active Directory. It opens a connection for each question.
type LDAP struct{ Settings conf.LDAP }

const longestName = 256

// Authenticate checks a name and a password. It fails with account.ErrDenied if either is wrong.
func (l LDAP) Authenticate(ctx context.Context, name, password string) (p account.Person, err error) {
	// A bind without a password is anonymous, and succeeds (RFC 4513 section 5.1.2). Some servers stop reading at a NUL.
	if password == "" || strings.ContainsRune(password, 0) || name == "" || len(name) > longestName {
		return p, account.ErrDenied
	}
	err = l.session(ctx, func(conn *ldap.Conn) error {
		var dn string
		if p, dn, err = l.find(conn, name); err != nil {
			return err
		}
		err := conn.Bind(dn, password)
		if ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultInappropriateAuthentication,
			ldap.LDAPResultConstraintViolation, ldap.LDAPResultUnwillingToPerform) {
			return account.ErrDenied
		}
		return err
	})
	if err != nil {
		return account.Person{}, err
	}
	return p, nil
}

// Recheck implements account.Directory.
func (l LDAP) Recheck(ctx context.Context, was account.Person) (p account.Person, err error) {
	err = l.session(ctx, func(conn *ldap.Conn) error {
		p, _, err = l.find(conn, was.Reference)
		return err
	})
	return p, err
}

// Check returns an error unless the node can find people and groups. The error ends with what to do.
func (l LDAP) Check(ctx context.Context) error {
	return l.session(ctx, func(conn *ldap.Conn) error {
		anybody := ldap.NewSearchRequest(l.Settings.Base, ldap.ScopeWholeSubtree, ldap.NeverDerefAliases, 1, 0, false,
			"(&("+l.Settings.NameAttribute+"=*)"+l.Settings.Filter+")", noAttributes, nil)
		if found, err := conn.Search(anybody); found == nil || len(found.Entries) == 0 {
			return fmt.Errorf("%w; correct base, name_attribute or filter, or let the node's login read people",
				cmp.Or(err, errors.New("nobody is found")))
		}
		for _, group := range l.Settings.Groups {
			if found, err := matches(conn, group.Name, "(objectClass=*)"); !found {
				return fmt.Errorf("%q: %w; give the group's whole DN, and let the node's login read it", group.Name,
					cmp.Or(err, errors.New("no such group")))
			}
		}
		return nil
	})
}

// session calls ask with a connection that is bound as the node.
func (l LDAP) session(ctx context.Context, ask func(*ldap.Conn) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	conn, err := l.connect(ctx)
	if err != nil {
		err = fmt.Errorf("%w; check url, and that tls.ca has signed the server's certificate", err)
	} else {
		defer func() { _ = conn.Close() }()
		if err = l.bindAsNode(conn); err == nil {
			err = ask(conn)
		}
	}
	if err != nil && ctx.Err() != nil {
		return errors.New("the server did not answer in time; check url, and any firewall on the way")
	}
	return err
}

func (l LDAP) bindAsNode(conn *ldap.Conn) error {
	if l.Settings.Username == "" {
		return nil
	}
	if err := conn.Bind(l.Settings.Username, l.Settings.Password); err != nil {
		return fmt.Errorf("the node's own login failed (%w); correct username and password", err)
	}
	return nil
}

// connect returns a connection that closes when ctx ends.
func (l LDAP) connect(ctx context.Context) (*ldap.Conn, error) {
	server, badURL := url.Parse(l.Settings.URL)
	config, badTLS := tlsConfig(l.Settings.TLS)
	if err := cmp.Or(badURL, badTLS); err != nil {
		return nil, err
	}
	config.ServerName = cmp.Or(config.ServerName, server.Hostname())
	implicit, port := server.Scheme == "ldaps", ldap.DefaultLdapPort
	if implicit {
		port = ldap.DefaultLdapsPort
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(server.Hostname(), cmp.Or(server.Port(), port)))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = raw.Close() })
	stream := raw
	if implicit {
		secure := tls.Client(raw, config)
		if err := secure.HandshakeContext(ctx); err != nil {
			return nil, err
		}
		stream = secure
	}
	conn := ldap.NewConn(stream, implicit)
	conn.Start()
	if !implicit && l.Settings.Encrypted() {
		if err := conn.StartTLS(config); err != nil {
			_ = conn.Close()
			return nil, err
		}
	}
	return conn, nil
}

// subjectAttributes never change for an entry, in Active Directory, OpenLDAP and 389 Directory Server.
var subjectAttributes = []string{"objectGUID", "entryUUID", "nsUniqueId"}

// find fails with account.ErrDenied unless exactly one entry has the name, and may sign in.
func (l LDAP) find(conn *ldap.Conn, name string) (p account.Person, dn string, err error) {
	s := l.Settings
	found, err := conn.Search(ldap.NewSearchRequest(s.Base, ldap.ScopeWholeSubtree, ldap.NeverDerefAliases, 2, 0, false,
		"(&("+s.NameAttribute+"="+ldap.EscapeFilter(name)+")"+s.Filter+")",
		slices.Concat([]string{s.NameAttribute, s.FullNameAttribute, "cn"}, subjectAttributes, stateAttributes), nil))
	if err != nil && !ldap.IsErrorWithCode(err, ldap.LDAPResultSizeLimitExceeded) {
		return p, "", err
	}
	if err != nil || len(found.Entries) != 1 || disabled(found.Entries[0], time.Now()) {
		return p, "", account.ErrDenied
	}
	entry := found.Entries[0]
	// A server also matches other spellings, each of which would have its own count of wrong passwords.
	names := entry.GetEqualFoldAttributeValues(s.NameAttribute)
	i := slices.IndexFunc(names, func(own string) bool { return lower(own) == lower(name) })
	if i < 0 {
		return p, "", account.ErrDenied
	}
	p = account.Person{
		Source: SourceLDAP, Subject: lower(entry.DN), Reference: names[i], Name: names[i],
		FullName: cmp.Or(entry.GetEqualFoldAttributeValue(s.FullNameAttribute), entry.GetEqualFoldAttributeValue("cn")),
	}
	for _, attribute := range slices.Backward(subjectAttributes) {
		if id := entry.GetEqualFoldRawAttributeValue(attribute); len(id) > 0 {
			p.Subject = fmt.Sprintf("%x", id)
		}
	}
	// The matching rule has Active Directory look into nested groups. To other servers it matches nothing.
	membership := fmt.Sprintf("(|(member=%[1]s)(uniqueMember=%[1]s)(memberUid=%s)(member:1.2.840.113556.1.4.1941:=%[1]s))",
		ldap.EscapeFilter(entry.DN), ldap.EscapeFilter(p.Name))
	p.Role, err = roleOf(s.Groups, func(group string) (bool, error) { return matches(conn, group, membership) })
	return p, entry.DN, err
}

// lower folds as the count of wrong passwords does, which strings.EqualFold does not.
func lower(text string) string { return strings.ToLower(text) }

var noAttributes = []string{"1.1"}

// matches reports whether an entry exists and passes a filter.
func matches(conn *ldap.Conn, dn, filter string) (bool, error) {
	found, err := conn.Search(
		ldap.NewSearchRequest(dn, ldap.ScopeBaseObject, ldap.NeverDerefAliases, 1, 0, false, filter, noAttributes, nil))
	if ldap.IsErrorWithCode(err, ldap.LDAPResultNoSuchObject) {
		return false, nil
	}
	return err == nil && len(found.Entries) > 0, err
}

var stateAttributes = []string{"userAccountControl", "accountExpires", "nsAccountLock", "pwdAccountLockedTime"}

// disabled reads how those three servers mark an entry that an administrator has shut. A passing lock after wrong
// passwords does not count, or a stranger could have anybody's tokens revoked.
func disabled(entry *ldap.Entry, now time.Time) bool {
	const (
		accountDisable = 2
		ticksPerSecond = 10_000_000
		unixEpoch      = 11_644_473_600 // in seconds since 1601
		lockedForGood  = "000001010000Z"
	)
	value := entry.GetEqualFoldAttributeValue
	flags, _ := strconv.ParseInt(value("userAccountControl"), 10, 64) // An absent number counts as 0.
	expires, _ := strconv.ParseInt(value("accountExpires"), 10, 64)
	return flags&accountDisable != 0 || expires > 0 && expires/ticksPerSecond-unixEpoch <= now.Unix() ||
		strings.EqualFold(value("nsAccountLock"), "true") || value("pwdAccountLockedTime") == lockedForGood
}
