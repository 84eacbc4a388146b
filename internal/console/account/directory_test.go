package account

import (
	"context"
	"errors"
	"testing"
	"time"

	"dentinel/internal/testkit/must"
)

// answer is a directory that says the same of everybody.
type answer struct {
	Person
	err error
}

func (a answer) Recheck(context.Context, Person) (Person, error) { return a.Person, a.err }

var grace = Person{
	Source:    "ldap",
	Subject:   "1",
	Reference: "grace",
	Name:      "Grace",
	FullName:  "Dr Grace",
	Role:      Reporter,
}

func admit(t *testing.T, s *Store, p Person) (Account, string) {
	t.Helper()
	a, secret, err := s.Admit(p)
	must.Succeed(t, err)
	return a, secret
}

func TestNoNameTakesOverAnAccount(t *testing.T) {
	s, _ := open(t)
	for _, c := range []struct{ source, subject, name, want string }{
		{"ldap", "1", "ADA", "ada-2"}, {"oidc", "1", "ada", "ada-3"}, {"ldap", "2", "ada", "ada-4"},
		{"ldap", "1", "admin", "ada-2"}, {"ldap", "3", "Jürgen.O'Brien", "jürgen.o'brien"},
	} {
		if a, _ := admit(
			t,
			s,
			Person{Source: c.source, Subject: c.subject, Name: c.name, Role: Administrator},
		); a.Name != c.want {
			t.Errorf("%+v gets the account %s", c, a.Name)
		}
	}
	signIn(t, s)
	_, _, reserved := s.Admit(Person{Source: "oidc", Subject: "4", Name: "command line", Role: Viewer})
	_, reset := s.Reset("ada-2")
	for what, err := range map[string]error{
		"a reserved name": reserved, "a local password for a directory's account": reset,
		"a role set here":               s.Update(Account{Name: "ada-2", Role: Viewer}, ""),
		"no local administrator at all": s.Update(Account{Name: FirstAccount, Role: Administrator, Disabled: true}, ""),
	} {
		if !errors.Is(err, ErrInvalid) {
			t.Errorf("%s gives %v", what, err)
		}
	}
	if _, _, err := s.SignIn("ada-2", "", home); !errors.Is(err, ErrDenied) {
		t.Errorf("a directory's account with no password gives %v", err)
	}
	must.Do(s.Update(Account{Name: "ada-2", Role: Administrator, Disabled: true}, ""))
	if _, _, err := s.Admit(Person{Source: "ldap", Subject: "1", Name: "new", Role: Viewer}); !errors.Is(err, ErrDenied) {
		t.Errorf("a disabled account gives %v", err)
	}
}

func TestWhoLeavesLosesEverythingAndAnOutageOnlySuspends(t *testing.T) {
	demoted, roleless, successor := grace, grace, grace
	demoted.Role, roleless.Role, successor.Subject = Viewer, "", "2"
	for name, leaving := range map[string]Directory{
		"removed": answer{err: ErrDenied}, "in no group": answer{Person: roleless}, "replaced": answer{Person: successor},
		"no directory": nil,
	} {
		s, pass := open(t)
		s.lifetime.Idle = s.lifetime.Max
		_, session := admit(t, s, grace)
		token := must.Get(s.AddToken("grace", "a test", 0))
		want := func(d Directory, role Role) {
			t.Helper()
			_ = s.Recheck(t.Context(), map[string]Directory{"ldap": d}, func(Account) {})
			bySession, _ := s.Session(session, true)
			if byToken, _, _ := s.Bearer(token); bySession.Role != role || byToken.Role != role {
				t.Errorf("%s: the session is a %q and the token a %q, want %q", name, bySession.Role, byToken.Role, role)
			}
		}
		down := answer{err: errors.New("down")}
		pass(59 * time.Minute)
		want(down, Reporter)
		pass(time.Minute)
		want(down, "")
		want(answer{Person: demoted}, Viewer)
		want(leaving, "")
		admit(t, s, grace)
		want(answer{Person: grace}, "")
	}
}

func TestGuessesAtADirectoryAreSlowedButAnOutageLocksNobodyOut(t *testing.T) {
	s, _ := open(t)
	try := func(answer error) error {
		_, _, err := s.SignInThrough(func() (Person, error) { return Person{}, answer }, "grace", home)
		return err
	}
	for range 2 * freeByAddress {
		if err := try(errors.New("down")); !errors.Is(err, ErrDirectory) {
			t.Fatal(err)
		}
	}
	signIn(t, s)
	for range freeByName {
		_ = try(ErrDenied)
	}
	if _, slowed := errors.AsType[TooSoon](try(ErrDenied)); !slowed {
		t.Error("guesses are free")
	}
}
