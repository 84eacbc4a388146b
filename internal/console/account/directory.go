package account

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"time"
)

// Person is somebody for whom a directory vouches.
type Person struct {
	Source  string // the kind of directory
	Subject string // its ID of the person, which never changes and is never given to another
	// Reference is what the directory needs in order to be asked again. It is stored as it is.
	Reference      string
	Name, FullName string
	Role           Role // empty if none of their groups has one
}

// A Directory knows people, and their roles.
type Directory interface {
	// Recheck asks about somebody again. It fails with ErrDenied if the directory no longer vouches for them, and with
	// any other error if that is not known. Even then it may return a new Reference.
	Recheck(ctx context.Context, p Person) (Person, error)
}

// The errors of a sign-in through a directory, besides ErrDenied.
var (
	ErrNoRole = errors.New("none of your groups may use this console; ask your IT staff to add you to one")
	// ErrDirectory hides its cause, which is for the log.
	ErrDirectory = errors.New("the directory cannot be asked just now, so only a local account can sign in")
)

// link ties an account to a directory.
type link struct {
	Subject   string    `json:"subject,omitempty"`
	Reference string    `json:"reference,omitempty"`
	Confirmed time.Time `json:"confirmed,omitzero"` // when the directory last vouched for it
}

// A directory's names may have more than ASCII. None has a space, so none is a name that the audit log reserves.
var validDirectoryName = regexp.MustCompile(`^[\pL\pN_][\pL\pN\pM._@'+#-]{0,127}$`)

// vouchedFor is false for a directory's account that it has not confirmed for too long. A clock that has gone back
// counts as that.
func (s *Store) vouchedFor(name string) bool {
	e := s.state.Accounts[name]
	return e.Source == "" || s.now().Sub(e.Confirmed).Abs() < s.lifetime.Grace
}

// HasPassword reports whether a name is that of an enabled local account, whose password goes to no directory.
func (s *Store) HasPassword(name string) bool {
	a, err := s.Get(name)
	return err == nil && a.Source == "" && !a.Disabled
}

// SignInThrough is SignIn for a password that a directory checks. The check fails as Recheck does.
func (s *Store) SignInThrough(check func() (Person, error), name, from string) (a Account, secret string, err error) {
	name = foldName(name)
	if err := s.guesses.admit(s.now(), name, from); err != nil {
		return Account{}, "", err
	}
	p, err := check()
	if errors.Is(err, ErrDenied) {
		return Account{}, "", ErrDenied
	} else if err != nil {
		s.guesses.refund(name, from) // An outage must not lock out a local administrator at the same address.
		return Account{}, "", fmt.Errorf("%w: %w", ErrDirectory, err)
	}
	s.guesses.reset(name, from)
	return s.Admit(p)
}

// Admit starts a session for a person. Only the subject finds their account, so no name can take over another's.
func (s *Store) Admit(p Person) (a Account, secret string, err error) {
	if p.Role == "" {
		return Account{}, "", ErrNoRole
	}
	err = s.change(func(st *state) error {
		e := st.accountOf(p)
		if e.Disabled {
			return problem{ErrDenied, "an administrator has disabled your account on this node"}
		}
		if err := e.confirm(p, s.now()); err != nil {
			return invalid("what the directory says of you cannot be used: %v", err)
		}
		e.LastSignIn = s.now()
		a, secret = e.Account, st.addSession(e, s.now())
		return nil
	})
	return a, secret, err
}

// accountOf returns a person's account, or else a new one under the first name that is free.
func (st *state) accountOf(p Person) entry {
	for _, e := range st.Accounts {
		if e.Source == p.Source && e.Subject == p.Subject {
			return e
		}
	}
	name := foldName(p.Name)
	for i := 2; st.Accounts[name].Name != ""; i++ {
		name = fmt.Sprint(foldName(p.Name), "-", i)
	}
	return entry{Account: Account{Name: name, Source: p.Source}, link: link{Subject: p.Subject}}
}

// confirm changes nothing if it fails.
func (e *entry) confirm(p Person, now time.Time) error {
	a := e.Account
	a.FullName, a.Role, a.Left = p.FullName, p.Role, false
	if err := a.tidy(); err != nil {
		return err
	}
	e.Account, e.Reference, e.Confirmed = a, p.Reference, now
	return nil
}

// Recheck asks the directories, by their sources, about each of their accounts that has a session or a token. It
// reports each account that changed, and returns the last reason for which one could not be confirmed.
func (s *Store) Recheck(ctx context.Context, directories map[string]Directory, changed func(Account)) (last error) {
	for _, was := range s.inUse() {
		p, answer := Person{}, ErrDenied // A directory that has left the settings vouches for nobody.
		if directory := directories[was.Source]; directory != nil {
			p, answer = directory.Recheck(ctx, Person{Source: was.Source, Subject: was.Subject, Reference: was.Reference})
		}
		now := was.Account
		err := s.change(func(st *state) error {
			e := st.Accounts[was.Name]
			if e.link != was.link { // They have signed in meanwhile.
				return nil
			}
			if p.Reference != "" {
				e.Reference = p.Reference
			}
			if errors.Is(answer, ErrDenied) || answer == nil && (p.Role == "" || p.Subject != e.Subject) {
				e.Left, e.Reference, answer = true, "", nil
				st.revokeAll(e.Name)
			} else if answer == nil {
				answer = e.confirm(p, s.now())
			}
			st.Accounts[e.Name], now = e, e.Account
			return nil
		})
		if fault := errors.Join(answer, err); fault != nil {
			last = fmt.Errorf("%s: %w", was.Name, fault)
		} else if now.Left || now.Role != was.Role || now.FullName != was.FullName {
			changed(now)
		}
		if ctx.Err() != nil {
			break
		}
	}
	return last
}

func (s *Store) inUse() (entries []entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	signedIn := map[string]bool{}
	for _, open := range s.state.Sessions {
		signedIn[open.Account] = signedIn[open.Account] || !s.expired(open)
	}
	for name, e := range s.state.Accounts {
		if e.Source != "" && (signedIn[name] || len(s.state.tokensOf(name)) > 0) {
			entries = append(entries, e)
		}
	}
	return entries
}
