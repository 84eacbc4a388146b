package account

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"dentinel/internal/testkit/must"
)

const password, home = "ginger bicycle wíndow", "192.0.2.1"

// open returns a store with the reporter ada, and a way to let time pass.
func open(t *testing.T) (*Store, func(time.Duration)) {
	now := time.Now()
	s := &Store{
		dir: t.TempDir(), lifetime: Lifetime{30 * time.Minute, 2 * time.Hour, time.Hour},
		now:  func() time.Time { return now },
		cost: bcrypt.MinCost,
	}
	must.Get(0, s.load())
	must.Get(s.add(Account{Name: " Ada ", FullName: "Dr  Ada Okafor", Role: Reporter}, "provisional"))
	must.Get(s.ChangePassword("ada", "provisional", password, home))
	return s, func(d time.Duration) { now = now.Add(d) }
}

func signIn(t *testing.T, s *Store) string {
	t.Helper()
	_, secret, err := s.SignIn("ADA", "ginger bicycle wi\u0301ndow ", home)
	if err != nil {
		t.Fatal(err)
	}
	return secret
}

func TestSessionsExpire(t *testing.T) {
	s, pass := open(t)
	used, polled := signIn(t, s), signIn(t, s)
	for minutes := 20; minutes <= 140; minutes += 20 {
		pass(20 * time.Minute)
		if _, ok := s.Session(used, true); ok != (minutes < 120) {
			t.Errorf("after %d minutes a session in use is valid: %v", minutes, ok)
		}
		if _, ok := s.Session(polled, false); ok != (minutes < 30) {
			t.Errorf("after %d minutes an unattended session is valid: %v", minutes, ok)
		}
	}
}

func TestTokensExpireAndOnlyTheirOwnerOrAnAdministratorRevokesThem(t *testing.T) {
	s, pass := open(t)
	brief, lasting := must.Get(s.AddToken("ada", "brief", time.Hour)), must.Get(s.AddToken("ada", "lasting", 0))
	pass(time.Hour)
	if _, _, ok := s.Bearer(brief); ok ||
		!slices.ContainsFunc(s.Tokens("ada"), func(t Token) bool { return t.Lapse == "expired" }) {
		t.Error("a token outlived its time")
	}
	if a, _, ok := s.Bearer(lasting); !ok || a.FullName != "Dr Ada Okafor" {
		t.Errorf("the lasting token is %+v's", a)
	}
	id := digest(lasting)[:12]
	if _, err := s.RevokeToken(id, Account{Name: "ben", Role: Reporter}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a colleague got %v", err)
	}
	must.Get(s.RevokeToken(id, must.Get(s.Get(FirstAccount))))
	if _, _, ok := s.Bearer(lasting); ok {
		t.Error("a revoked token works")
	}
}

func TestWhatEndsASession(t *testing.T) {
	for name, end := range map[string]func(*Store, string) error{
		"signing out": (*Store).SignOut,
		"disabling": func(s *Store, _ string) error {
			return s.Update(Account{Name: "ada", Role: Viewer, Disabled: true}, "")
		},
		"a reset": func(s *Store, _ string) error { _, err := s.Reset("ada"); return err },
		"a new password": func(s *Store, _ string) error {
			_, err := s.ChangePassword("ada", password, "something else again", home)
			return err
		},
	} {
		s, _ := open(t)
		secret := signIn(t, s)
		must.Get(0, end(s, secret))
		must.Get(0, s.load())
		if _, ok := s.Session(secret, true); ok {
			t.Errorf("a session outlives %s", name)
		}
	}
}

func TestGuessingIsSlowedAlikeForKnownAndUnknownNames(t *testing.T) {
	for _, name := range []string{"ada", "nobody"} {
		s, pass := open(t)
		var checked atomic.Int32
		for range 3600 / 5 {
			var guessers sync.WaitGroup
			for i := range 8 {
				guessers.Go(func() {
					if _, _, err := s.SignIn(name, "a guess", fmt.Sprint("192.0.2.", i)); errors.Is(err, ErrDenied) {
						checked.Add(1)
					}
				})
			}
			guessers.Wait()
			pass(5 * time.Second)
		}
		if got := checked.Load(); got != 23 {
			t.Errorf("%d guesses at %s were checked in an hour", got, name)
		}
		pass(longestWait)
		signIn(t, s)
	}
}

func TestOneAddressCannotTryManyNames(t *testing.T) {
	s, _ := open(t)
	for i := range freeByAddress {
		_, _, _ = s.SignIn(fmt.Sprint("name", i), "a guess", "192.0.2.9")
	}
	if _, _, err := s.SignIn("ada", password, "192.0.2.9"); !errors.As(err, new(TooSoon)) {
		t.Errorf("got %v", err)
	}
	signIn(t, s)
}

func TestRefusals(t *testing.T) {
	s, _ := open(t)
	add := func(a Account) error { _, _, err := s.Add(a); return err }
	change := func(old, next string) error { _, err := s.ChangePassword("ada", old, next, home); return err }
	for want, err := range map[string]error{
		"already":            add(Account{Name: "ADA", Role: Viewer}),
		"starts with":        add(Account{Name: "command line", Role: Viewer}),
		"role":               add(Account{Name: "ben"}),
		"needs a full name":  add(Account{Name: "ben", Role: Reporter, FullName: " "}),
		"without":            add(Account{Name: "ben", Role: Reporter, FullName: `A\B`}),
		"last administrator": s.Update(Account{Name: FirstAccount, Role: Viewer}, ""),
		"at least":           change(password, "short"),
		"too long":           change(password, strings.Repeat("long words ", 9)),
		"easy":               change(password, "abababababab"),
		"the old one":        change(password, password),
		"current password":   change("not the password", "a fine new password"),
	} {
		if !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if first := must.Get(s.Get(FirstAccount)); first.Role != Administrator || len(s.List()) != 2 {
		t.Errorf("a refused change took effect: %v", s.List())
	}
}

func TestTheFolderHoldsNoSecretOnceTheFirstPasswordIsChanged(t *testing.T) {
	s, _ := open(t)
	first := string(must.Get(os.ReadFile(s.FirstPassword())))
	secrets := []string{
		strings.TrimSpace(first), password, must.Get(s.ChangePassword(FirstAccount, first, password, home)),
		must.Get(s.AddToken("ada", "a test", 0)),
	}
	for _, path := range must.Get(filepath.Glob(filepath.Join(s.dir, "*"))) {
		for _, secret := range secrets {
			if strings.Contains(string(must.Get(os.ReadFile(path))), secret) {
				t.Errorf("%s holds %q", path, secret)
			}
		}
		if mode := must.Get(os.Stat(path)).Mode(); mode != 0o600 {
			t.Errorf("%s has the mode %v", path, mode)
		}
	}
	must.Get(0, os.WriteFile(filepath.Join(s.dir, storeFile), []byte("{"), 0o600))
	if err := s.load(); err == nil || s.FirstPassword() != "" {
		t.Errorf("a damaged file gives %v", err)
	}
}
