package review

import (
	"context"
	"unicode/utf8"
)

// The limits of one reporter's stock phrases.
const (
	maxPhrases = 100
	maxPhrase  = 1000 // characters
)

// Phrases returns a reporter's own, in the order in which they were kept.
func (s *Service) Phrases(ctx context.Context, of Person) ([]string, error) {
	return s.node.Node.Index.Phrases(ctx, of.Account)
}

// KeepPhrase adds one, unless the reporter has it.
func (s *Service) KeepPhrase(ctx context.Context, of Person, text string) error {
	kept, err := s.Phrases(ctx, of)
	switch text = cleanText(text); {
	case err != nil:
		return err
	case text == "" || utf8.RuneCountInString(text) > maxPhrase:
		return invalid("a phrase needs from 1 to %d characters", maxPhrase)
	case len(kept) >= maxPhrases:
		return invalid("you can keep at most %d phrases; remove one", maxPhrases)
	}
	return s.node.Node.Index.KeepPhrase(ctx, of.Account, text)
}

// DropPhrase removes one.
func (s *Service) DropPhrase(ctx context.Context, of Person, text string) error {
	return s.node.Node.Index.DropPhrase(ctx, of.Account, cleanText(text))
}
