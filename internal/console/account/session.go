package account

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"time"
)

// useGrain is how stale the stored time of last use may be. It spares a write for each request.
const useGrain = time.Minute

type session struct {
	Account  string    `json:"account"`
	Started  time.Time `json:"started"`
	LastUsed time.Time `json:"last_used"`
}

func digest(secret string) string {
	sum := sha256.Sum256([]byte(secret))
	return hex.EncodeToString(sum[:])
}

func (s *Store) expired(open session) bool {
	now := s.now()
	return now.Sub(open.LastUsed) >= s.lifetime.Idle || now.Sub(open.Started) >= s.lifetime.Max
}

// SignIn checks a password that came from a network address, and returns the secret of a new session.
// It fails with ErrDenied, or with a TooSoon.
func (s *Store) SignIn(name, password, from string) (a Account, secret string, err error) {
	verified, err := s.verify(name, password, from)
	if err != nil {
		return Account{}, "", err
	}
	secret, err = s.startSession(verified, func(_ *state, e *entry) { e.LastSignIn = s.now() })
	return verified.Account, secret, err
}

func (s *Store) startSession(verified entry, edit func(*state, *entry)) (secret string, err error) {
	err = s.change(func(st *state) error {
		e := st.Accounts[verified.Name]
		if e.Hash != verified.Hash || e.Disabled { // since it was verified
			return ErrDenied
		}
		edit(st, &e)
		secret = st.addSession(e, s.now())
		return nil
	})
	return secret, err
}

// addSession also stores the account.
func (st *state) addSession(e entry, now time.Time) (secret string) {
	secret = rand.Text()
	st.Accounts[e.Name], st.Sessions[digest(secret)] = e, session{e.Name, now, now}
	return secret
}

// Session returns the account that is signed in. Only an active request, not a page that refreshes itself, keeps a
// session alive.
func (s *Store) Session(secret string, active bool) (Account, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := digest(secret)
	open, ok := s.state.Sessions[key]
	if !ok || s.expired(open) || !s.vouchedFor(open.Account) {
		return Account{}, false
	}
	if active {
		before := open.LastUsed
		open.LastUsed = s.now()
		s.state.Sessions[key] = open
		s.noteUse(before)
	}
	return s.state.Accounts[open.Account].Account, true
}

func (s *Store) noteUse(before time.Time) {
	if !s.now().Truncate(useGrain).Equal(before.Truncate(useGrain)) {
		_ = s.save(s.state) // A full disk must not lock out those who come to fix it.
	}
}

// SignOut ends a session, even if that cannot be stored.
func (s *Store) SignOut(secret string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.state.Sessions, digest(secret))
	return s.save(s.state)
}
