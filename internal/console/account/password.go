package account

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/crypto/bcrypt"
	"golang.org/x/text/unicode/norm"
)

// ShortestPassword is in characters.
const ShortestPassword = 12

const (
	longestPassword  = 72 // bytes, which is all that bcrypt reads
	fewestCharacters = 5  // different ones
)

// newPassword has 100 random bits, in groups that can be read out.
func newPassword() string {
	text := strings.ToLower(rand.Text())
	return strings.Join([]string{text[:5], text[5:10], text[10:15], text[15:20]}, "-")
}

// canonical normalises a password, since keyboards and pasting may change it invisibly.
func canonical(password string) []byte { return []byte(norm.NFKC.String(strings.TrimSpace(password))) }

func (s *Store) hash(password string) (string, error) {
	s.hashing.Lock()
	defer s.hashing.Unlock()
	hash, err := bcrypt.GenerateFromPassword(canonical(password), s.cost)
	return string(hash), err
}

// verify takes as long for an unknown name as for a known one.
func (s *Store) verify(name, password, from string) (entry, error) {
	name = foldName(name)
	if err := s.guesses.admit(s.now(), name, from); err != nil {
		return entry{}, err
	}
	s.mu.Lock()
	e, known := s.state.Accounts[name]
	s.mu.Unlock()
	if !known || e.Source != "" {
		_, _ = s.hash("")
		return entry{}, ErrDenied
	}
	s.hashing.Lock()
	err := bcrypt.CompareHashAndPassword([]byte(e.Hash), canonical(password))
	s.hashing.Unlock()
	if err != nil || e.Disabled {
		return entry{}, ErrDenied
	}
	s.guesses.reset(name, from)
	return e, nil
}

func checkPassword(name, old, password string) error {
	text := string(canonical(password))
	switch {
	case utf8.RuneCountInString(text) < ShortestPassword:
		return invalid("the new password needs at least %d characters; a few unrelated words will do", ShortestPassword)
	case len(text) > longestPassword:
		return invalid("the new password is too long; use %d bytes at most", longestPassword)
	case text == string(canonical(old)):
		return invalid("the new password is the old one; choose another")
	case strings.EqualFold(text, name) ||
		len(slices.Compact(slices.Sorted(slices.Values([]rune(text))))) < fewestCharacters:
		return invalid("the new password is too easy to guess; a few unrelated words will do")
	}
	return nil
}

// ChangePassword ends all of the account's sessions, and returns the secret of a new one.
func (s *Store) ChangePassword(name, old, password, from string) (secret string, err error) {
	if err := checkPassword(name, old, password); err != nil {
		return "", err
	}
	verified, err := s.verify(name, old, from)
	if errors.Is(err, ErrDenied) {
		return "", invalid("the current password is wrong")
	} else if err != nil {
		return "", err
	}
	hash, err := s.hash(password)
	if err != nil {
		return "", err
	}
	defer func() { s.dropFirstPassword(verified.Name, err) }()
	return s.startSession(verified, func(st *state, e *entry) {
		e.Hash, e.Provisional = hash, false
		st.endSessions(e.Name)
	})
}

// Reset lets an account in again, with the provisional password that it returns. Its sessions and tokens end.
func (s *Store) Reset(name string) (password string, err error) {
	name, password = foldName(name), newPassword()
	hash, err := s.hash(password)
	if err != nil {
		return "", err
	}
	err = s.change(func(st *state) error {
		e, err := st.find(name)
		if err != nil {
			return err
		}
		if e.Source != "" {
			return invalid("the password of %s is the directory's; reset it there", e.Name)
		}
		e.Hash, e.Provisional, e.Disabled = hash, true, false
		st.Accounts[name] = e
		st.revokeAll(name)
		return nil
	})
	s.guesses.reset(name, "")
	s.dropFirstPassword(name, err)
	return password, err
}

func (s *Store) dropFirstPassword(name string, failure error) {
	if name == FirstAccount && failure == nil {
		_ = os.Remove(filepath.Join(s.dir, firstPasswordFile)) // The password in it no longer works.
	}
}
