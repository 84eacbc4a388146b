// Package account keeps who may use the console: accounts, their sessions and their API tokens.
// It stores no password, session or token, only their hashes.
package account

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

// Role says what an account may do.
type Role string

// The roles. An administrator runs the node, and is no clinician: only a reporter corrects and signs.
const (
	Administrator Role = "administrator"
	Reporter      Role = "reporter"
	Viewer        Role = "viewer"
)

// Roles lists the roles, the least trusted first.
func Roles() []Role { return []Role{Viewer, Reporter, Administrator} }

// Account is a person, or a program that has a token.
type Account struct {
	Name     string `json:"name"`
	FullName string `json:"full_name"`
	Role     Role   `json:"role"`
	Disabled bool   `json:"disabled"`
	// Provisional means that somebody else has seen the password, so it is good only for choosing another.
	Provisional bool      `json:"provisional_password"`
	LastSignIn  time.Time `json:"last_sign_in,omitzero"`
	// Source is the kind of directory that has the account's password, full name and role. A local account has none.
	Source string `json:"source,omitempty"`
	// Left means that the directory no longer gave the account a role, when it was last asked.
	Left bool `json:"left,omitempty"`
}

// State is active, invited (with a provisional password), left or disabled.
func (a Account) State() string {
	switch {
	case a.Disabled:
		return "disabled"
	case a.Left:
		return "left"
	case a.Provisional:
		return "invited"
	}
	return "active"
}

// Version changes with all that Update sets.
func (a Account) Version() string {
	return fmt.Sprintf("%.8x", sha256.Sum256(fmt.Appendf(nil, "%q %q %v", a.FullName, a.Role, a.Disabled)))
}

// Unchanged returns ErrStale if a version is neither empty nor the account's.
func (a Account) Unchanged(version string) error {
	if version != "" && version != a.Version() {
		return ErrStale
	}
	return nil
}

// The kinds of error, for errors.Is.
var (
	ErrInvalid  = errors.New("invalid")
	ErrNotFound = errors.New("not found")
	ErrDenied   = errors.New("the name or the password is wrong")
	ErrStale    = errors.New("somebody has changed this account since you opened the page, so nothing was saved; " +
		"look at it again, and repeat what still applies")
)

// problem is an error of a kind, in words that can be shown as they are.
type problem struct {
	kind error
	text string
}

func (p problem) Error() string { return p.text }
func (p problem) Unwrap() error { return p.kind }

func invalid(format string, args ...any) error {
	return problem{ErrInvalid, fmt.Sprintf(format, args...)}
}

const longestText = 64 // what a DICOM person name holds

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._@-]{0,63}$`)

func foldName(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func printable(text string) bool {
	return utf8.ValidString(text) && utf8.RuneCountInString(text) <= longestText &&
		!strings.ContainsFunc(text, unicode.IsControl)
}

func (a *Account) tidy() error {
	a.Name, a.FullName = foldName(a.Name), oneLine(a.FullName)
	switch {
	case a.Source != "" && !validDirectoryName.MatchString(a.Name):
		return invalid("an account's name has up to 128 letters, digits and . _ @ ' + # -")
	case a.Source == "" && !validName.MatchString(a.Name):
		return invalid("an account's name has up to 64 of a-z, 0-9 and . _ @ -, and starts with a letter or a digit")
	case !slices.Contains(Roles(), a.Role):
		return invalid("the role must be administrator, reporter or viewer")
	case a.Role == Reporter && a.FullName == "":
		return invalid("a reporter needs a full name, because it goes on each report that they sign")
	case !printable(a.FullName) || strings.ContainsAny(a.FullName, `\^=`):
		return invalid(`a full name has up to %d characters, without \, ^ or =`, longestText)
	}
	return nil
}

// List returns all accounts, by name.
func (s *Store) List() (accounts []Account) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.state.Accounts {
		accounts = append(accounts, e.Account)
	}
	slices.SortFunc(accounts, func(a, b Account) int { return strings.Compare(a.Name, b.Name) })
	return accounts
}

// Get returns an account.
func (s *Store) Get(name string) (Account, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	e, err := s.state.find(name)
	return e.Account, err
}

// Add makes an account, and returns it with its provisional password.
func (s *Store) Add(a Account) (Account, string, error) {
	password := newPassword()
	a, err := s.add(a, password)
	return a, password, err
}

func (s *Store) add(a Account, password string) (Account, error) {
	a = Account{Name: a.Name, FullName: a.FullName, Role: a.Role, Provisional: true}
	if err := a.tidy(); err != nil {
		return Account{}, err
	}
	hash, err := s.hash(password)
	if err != nil {
		return Account{}, err
	}
	return a, s.change(func(st *state) error {
		if _, err := st.find(a.Name); err == nil {
			return invalid("there is an account named %s already; choose another name", a.Name)
		}
		st.Accounts[a.Name] = entry{Account: a, Hash: hash}
		return nil
	})
}

// Update sets an account's full name and role, and whether it is disabled.
// No account is ever deleted, so a name in the audit log means one person for good.
// With a version, it refuses if the account has changed since then.
func (s *Store) Update(a Account, version string) error {
	return s.change(func(st *state) error {
		e, err := st.find(a.Name)
		if err != nil {
			return err
		}
		a.Source = e.Source
		if err := cmp.Or(a.tidy(), e.Unchanged(version)); err != nil {
			return err
		}
		if e.Source != "" && (a.FullName != e.FullName || a.Role != e.Role) {
			return invalid("the full name and the role of %s come from the directory; change them there", e.Name)
		}
		e.FullName, e.Role, e.Disabled = a.FullName, a.Role, a.Disabled
		st.Accounts[e.Name] = e
		if e.Disabled {
			st.revokeAll(e.Name)
		}
		for _, other := range st.Accounts {
			if other.Role == Administrator && !other.Disabled && other.Source == "" { // A directory may be down.
				return nil
			}
		}
		return invalid("%s is the last administrator with a local account; make another one first", e.Name)
	})
}
