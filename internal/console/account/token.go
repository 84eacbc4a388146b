package account

import (
	"crypto/rand"
	"slices"
	"time"
)

// tokenPrefix lets a scanner of source code recognise a token that leaked.
const tokenPrefix = "dentinel_"

const mostTokens = 20 // of one account

// Token lets a program call the API as an account.
type Token struct {
	ID       string    `json:"id"`
	Account  string    `json:"account"`
	Purpose  string    `json:"purpose"`
	Created  time.Time `json:"created"`
	Expires  time.Time `json:"expires,omitzero"`
	LastUsed time.Time `json:"last_used,omitzero"`
	// Lapse says in a word why the token does not work, or is empty. Only Tokens sets it.
	Lapse string `json:"-"`
}

// NewSecret returns a random secret in the form of a token's.
func NewSecret() string { return tokenPrefix + rand.Text() }

// AddToken returns the secret of a new token. With a life of 0 it never expires.
func (s *Store) AddToken(name, purpose string, life time.Duration) (secret string, err error) {
	secret = NewSecret()
	t := Token{ID: digest(secret)[:12], Account: name, Purpose: oneLine(purpose), Created: s.now()}
	if t.Purpose == "" || !printable(t.Purpose) {
		return "", invalid("say what the token is for, in up to %d characters", longestText)
	}
	if life > 0 {
		t.Expires = t.Created.Add(life)
	}
	return secret, s.change(func(st *state) error {
		if e, err := st.find(name); err != nil || e.Disabled {
			return ErrDenied
		}
		if len(st.tokensOf(name)) >= mostTokens {
			return invalid("an account may have %d tokens; revoke one first", mostTokens)
		}
		st.Tokens[digest(secret)] = t
		return nil
	})
}

// Tokens lists an account's tokens, or with "" everybody's, newest first.
func (s *Store) Tokens(name string) []Token {
	s.mu.Lock()
	defer s.mu.Unlock()
	tokens := s.state.tokensOf(name)
	for i := range tokens {
		tokens[i].Lapse = s.lapse(tokens[i])
	}
	return tokens
}

func (st *state) tokensOf(name string) (tokens []Token) {
	for _, t := range st.Tokens {
		if name == "" || t.Account == name {
			tokens = append(tokens, t)
		}
	}
	slices.SortFunc(tokens, func(a, b Token) int { return b.Created.Compare(a.Created) })
	return tokens
}

// RevokeToken removes a token, if it is the account's own or the account is an administrator.
func (s *Store) RevokeToken(id string, by Account) (revoked Token, err error) {
	err = s.change(func(st *state) error {
		for key, t := range st.Tokens {
			if t.ID == id && (t.Account == by.Name || by.Role == Administrator) {
				revoked = t
				delete(st.Tokens, key)
				return nil
			}
		}
		return problem{ErrNotFound, "there is no such token; it may have been revoked already"}
	})
	return revoked, err
}

// Bearer returns the account of a valid token. It returns the token if it knows it, valid or not.
func (s *Store) Bearer(secret string) (a Account, t Token, valid bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := digest(secret)
	t, known := s.state.Tokens[key]
	if !known || s.lapse(t) != "" {
		return Account{}, t, false
	}
	before := t.LastUsed
	t.LastUsed = s.now()
	s.state.Tokens[key] = t
	s.noteUse(before)
	return s.state.Accounts[t.Account].Account, t, true
}

func (s *Store) lapse(t Token) string {
	switch {
	case !t.Expires.IsZero() && !s.now().Before(t.Expires):
		return "expired"
	case !s.vouchedFor(t.Account):
		return "suspended"
	}
	return ""
}
