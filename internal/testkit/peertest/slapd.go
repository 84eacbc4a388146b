package peertest

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/go-ldap/ldap/v3"
)

// The names in a Slapd, and the password of its manager.
const (
	LDAPBase     = "dc=example,dc=org"
	LDAPManager  = "cn=manager," + LDAPBase
	LDAPPassword = "heron quarry 2210"
)

// Slapd is an OpenLDAP server that answers only over TLS, and lets only its manager read. Like Active Directory, it
// takes a bind with a name and no password for an anonymous one.
type Slapd struct {
	*Process
	StartTLS, LDAPS string // its URLs
	t               testing.TB
	manager         *ldap.Conn
}

// StartSlapd starts one that has only LDAPBase.
func StartSlapd(t testing.TB, c *Certificates) *Slapd {
	t.Helper()
	path, dir := Tool(t, "slapd", "slapd"), t.TempDir()
	settings := writeFile(t, filepath.Join(dir, "slapd.conf"), fmt.Appendf(nil, `
include %[1]s/core.schema
include %[1]s/cosine.schema
include %[1]s/inetorgperson.schema
include %[1]s/nis.schema
include %[1]s/msuser.schema
modulepath %s
moduleload back_mdb
TLSCertificateFile %q
TLSCertificateKeyFile %q
security tls=1
allow bind_anon_dn
database mdb
dbnosync
directory %q
suffix %q
rootdn %q
rootpw %q
access to * by anonymous auth
`, packaged(t, path, "etc/ldap/schema"), packaged(t, path, "usr/lib/ldap"), c.CertFile, c.KeyFile, dir, LDAPBase,
		LDAPManager, LDAPPassword))
	secure := FreeAddress(t)
	s := &Slapd{StartTLS: "ldap://" + FreeAddress(t), LDAPS: "ldaps://" + secure, t: t}
	libraries := filepath.Dir(packaged(t, path, "usr/lib/*/libslapi*"))
	s.Process = Start(t, secure, "env", "LD_LIBRARY_PATH="+libraries, path, "-d", "none", "-f", settings,
		"-h", s.StartTLS+" "+s.LDAPS)
	var err error
	s.manager, err = ldap.DialURL(s.LDAPS, ldap.DialWithTLSConfig(c.Config()))
	s.check(err)
	t.Cleanup(func() { _ = s.manager.Close() })
	s.check(s.manager.Bind(LDAPManager, LDAPPassword))
	s.Add(LDAPBase, "domain")
	return s
}

func (s *Slapd) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// Add makes an entry of a class, with attributes as names and values in turn.
func (s *Slapd) Add(dn, class string, attributes ...string) {
	s.t.Helper()
	request := ldap.NewAddRequest(dn, nil)
	request.Attribute("objectClass", []string{class, "extensibleObject"})
	for i := 0; i < len(attributes); i += 2 {
		request.Attribute(attributes[i], attributes[i+1:i+2])
	}
	s.check(s.manager.Add(request))
}

// AddPerson returns the DN of a new person.
func (s *Slapd) AddPerson(uid, fullName, password string) (dn string) {
	s.t.Helper()
	dn = "uid=" + ldap.EscapeDN(uid) + "," + LDAPBase
	s.Add(dn, "inetOrgPerson", "cn", fullName, "sn", fullName, "userPassword", password)
	return dn
}

// Set replaces an attribute's values.
func (s *Slapd) Set(dn, attribute string, values ...string) {
	s.t.Helper()
	request := ldap.NewModifyRequest(dn, nil)
	request.Replace(attribute, values)
	s.check(s.manager.Modify(request))
}

// Delete removes an entry.
func (s *Slapd) Delete(dn string) {
	s.t.Helper()
	s.check(s.manager.Del(ldap.NewDelRequest(dn, nil)))
}
