package directory

import (
	"errors"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/internal/console/account"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

const password = " ginger bicycle wíndow"

func group(name string) string { return "cn=" + name + "," + peertest.LDAPBase }

func TestLDAP(t *testing.T) {
	t.Parallel()
	certificates, ctx := peertest.NewCertificates(t), t.Context()
	server := peertest.StartSlapd(t, certificates)
	ada, odd := server.AddPerson("Ada", "Dr Ada Okafor", password), server.AddPerson(`o'b(r)*\,n`, "Odd", password)
	server.AddPerson("ben", "Ben", password)
	server.AddPerson("nobody", "No Group", password)
	server.Add(group("reporters"), "groupOfNames", "member", ada)
	server.Add(group("admins"), "groupOfUniqueNames", "uniqueMember", odd)
	server.Set(group("admins"), "uniqueMember", odd, ada)
	server.Add(group("viewers"), "posixGroup", "gidNumber", "1", "memberUid", "ben")
	settings := conf.LDAP{
		URL: server.StartTLS, TLS: &conf.ClientTLS{CA: conf.Path(certificates.CAFile)},
		Username: peertest.LDAPManager, Password: peertest.LDAPPassword, Base: peertest.LDAPBase,
		Filter: "(objectClass=*)", NameAttribute: "uid", FullNameAttribute: "displayName",
		Groups: []conf.Group{
			{Name: group("reporters"), Role: "reporter"}, {Name: group("admins"), Role: "administrator"},
			{Name: group("viewers"), Role: "viewer"},
		},
	}
	with := func(change func(*conf.LDAP)) LDAP {
		other := settings
		change(&other)
		return LDAP{other}
	}
	directory := LDAP{settings}

	for name, want := range map[string]account.Role{
		"ADA": account.Reporter, `o'b(r)*\,n`: account.Administrator, "ben": account.Viewer, "nobody": "",
	} {
		if p, err := directory.Authenticate(ctx, name, password); err != nil || p.Role != want {
			t.Errorf("%s is %+v: %v", name, p, err)
		}
	}
	for _, wrong := range [][2]string{
		{"ada", ""}, {"ada", "\x00"}, {"ada", "a guess"}, {"", password}, {"*", password}, {"ad*", password},
		{"ada)(uid=*", password}, {"ａｄａ", password}, {"ada\x00", password}, {"stranger", password},
	} {
		if p, err := directory.Authenticate(ctx, wrong[0], wrong[1]); !errors.Is(err, account.ErrDenied) || p.Name != "" {
			t.Errorf("%q gives %+v: %v", wrong, p, err)
		}
	}

	ldaps := with(func(s *conf.LDAP) { s.URL = server.LDAPS })
	must.Do(ldaps.Check(ctx))
	first := must.Get(ldaps.Authenticate(ctx, "ada", password))
	if again := must.Get(directory.Recheck(ctx, first)); again != first || first.FullName != "Dr Ada Okafor" {
		t.Errorf("%+v becomes %+v", first, again)
	}
	misnamed := &conf.ClientTLS{CA: settings.TLS.CA, ServerName: "other"}
	for cause, change := range map[string]func(*conf.LDAP){
		"unknown authority": func(s *conf.LDAP) { s.TLS = &conf.ClientTLS{} },
		"not other":         func(s *conf.LDAP) { s.URL, s.TLS = server.LDAPS, misnamed },
		"own login":         func(s *conf.LDAP) { s.Password = "a wrong secret" },
		"correct base":      func(s *conf.LDAP) { s.Base = "ou=none," + s.Base },
		"no such group":     func(s *conf.LDAP) { s.Groups = []conf.Group{{Name: group("none")}} },
	} {
		if err := with(change).Check(ctx); err == nil || !strings.Contains(err.Error(), cause) ||
			strings.Contains(err.Error(), "a wrong secret") {
			t.Errorf("want %q, got %v", cause, err)
		}
	}
	if _, err := with(func(s *conf.LDAP) { s.Password = "x" }).Recheck(ctx, first); errors.Is(err, account.ErrDenied) {
		t.Error("the node's own wrong password counts as a person's leaving")
	}

	// These are Active Directory's marks, the first of each pair on an account that works.
	for attribute, values := range map[string][2]string{
		"userAccountControl": {"512", "514"}, "accountExpires": {"9223372036854775807", "132000000000000000"},
	} {
		server.Set(ada, attribute, values[1])
		if _, err := directory.Recheck(ctx, first); !errors.Is(err, account.ErrDenied) {
			t.Errorf("%s %s gives %v", attribute, values[1], err)
		}
		server.Set(ada, attribute, values[0])
		must.Get(directory.Recheck(ctx, first))
	}
	server.Add(group("twin"), "inetOrgPerson", "sn", "Twin", "uid", "ben", "userPassword", password)
	if _, err := directory.Authenticate(ctx, "ben", password); !errors.Is(err, account.ErrDenied) {
		t.Errorf("a name that two entries have gives %v", err)
	}
	server.Delete(ada)
	server.AddPerson("Ada", "Another Ada", password)
	if successor := must.Get(directory.Recheck(ctx, first)); successor.Subject == first.Subject {
		t.Error("a new entry with an old name is the same person")
	}
}
