package account

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"sync"
	"time"

	"golang.org/x/crypto/bcrypt"

	"dentinel/internal/node/store/datadir"
)

// FirstAccount is the administrator that the first start makes.
const FirstAccount = "admin"

const storeFile, firstPasswordFile = "accounts.json", "first-password"

// Lifetime says when a session ends: after Idle without use, and after Max in any case. Grace is how long the sessions
// and tokens of a directory's account work after it was last confirmed.
type Lifetime struct{ Idle, Max, Grace time.Duration }

// Store is the accounts of one folder. A change is on disk before its method returns.
type Store struct {
	dir      string
	lifetime Lifetime
	now      func() time.Time
	cost     int
	hashing  sync.Mutex // so that a flood of sign-ins takes one core at most
	guesses  throttle

	mu    sync.Mutex
	state state
}

type state struct {
	Accounts map[string]entry   `json:"accounts"` // by name
	Sessions map[string]session `json:"sessions"` // by the secret's digest
	Tokens   map[string]Token   `json:"tokens"`   // likewise
}

type entry struct {
	Account
	Hash string `json:"password_hash"` // empty for a directory's account
	link
}

// Open reads the accounts in a folder. If there are none it makes FirstAccount: see FirstPassword.
func Open(dir string, lifetime Lifetime) (*Store, error) {
	s := &Store{dir: dir, lifetime: lifetime, now: time.Now, cost: bcrypt.DefaultCost + 1}
	return s, s.load()
}

func (s *Store) load() error {
	s.state = state{map[string]entry{}, map[string]session{}, map[string]Token{}}
	path := filepath.Join(s.dir, storeFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return s.begin()
	} else if err != nil {
		return err
	}
	if json.Unmarshal(text, &s.state) != nil || len(s.state.Accounts) == 0 || s.state.Sessions == nil ||
		s.state.Tokens == nil {
		return fmt.Errorf("%s is damaged; restore it from a backup, or remove it to start again with a first password", path)
	}
	return nil
}

func (s *Store) begin() error {
	if err := os.MkdirAll(s.dir, 0o700); err != nil {
		return err
	}
	password := newPassword()
	if err := s.write(firstPasswordFile, []byte(password+"\n")); err != nil {
		return err
	}
	_, err := s.add(Account{Name: FirstAccount, Role: Administrator}, password)
	return err
}

// FirstPassword returns the path of the file that holds FirstAccount's first password, or "" once that was changed.
func (s *Store) FirstPassword() string {
	path := filepath.Join(s.dir, firstPasswordFile)
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return path
}

// change edits a copy of the state, which takes effect only once it is stored.
func (s *Store) change(edit func(*state) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := state{maps.Clone(s.state.Accounts), maps.Clone(s.state.Sessions), maps.Clone(s.state.Tokens)}
	if err := edit(&next); err != nil {
		return err
	}
	maps.DeleteFunc(next.Sessions, func(_ string, open session) bool { return s.expired(open) })
	if err := s.save(next); err != nil {
		return err
	}
	s.state = next
	return nil
}

func (s *Store) save(st state) error {
	text, err := json.MarshalIndent(st, "", "  ")
	if err != nil {
		return err
	}
	return s.write(storeFile, text)
}

func (s *Store) write(name string, data []byte) error {
	return datadir.WriteFile(filepath.Join(s.dir, name), s.dir, data)
}

func (st *state) find(name string) (entry, error) {
	e, ok := st.Accounts[foldName(name)]
	if !ok {
		return e, problem{ErrNotFound, fmt.Sprintf("there is no account named %q", name)}
	}
	return e, nil
}

func (st *state) endSessions(name string) {
	maps.DeleteFunc(st.Sessions, func(_ string, open session) bool { return open.Account == name })
}

func (st *state) revokeAll(name string) {
	st.endSessions(name)
	maps.DeleteFunc(st.Tokens, func(_ string, t Token) bool { return t.Account == name })
}
