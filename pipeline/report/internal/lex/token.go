// Package lex turns text into sentences, tokens and terms, for the parser and the guard. Each of
// them brings its own lexicon and grammar.
package lex

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Span is a run of a text's bytes.
type Span struct{ Start, End int }

// In returns the part of a text that the span covers.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// A Token is a word in lower case, a number, or one other character.
type Token struct {
	Span
	Text   string
	Counts bool // the guard sets this on a number that says how many, as in "16 carious teeth"
}

// IsNumber reports whether the token starts with a digit.
func (t Token) IsNumber() bool { return t.Text != "" && isDigit(rune(t.Text[0])) }

// Tokens are those of one sentence, in order.
type Tokens []Token

// MostTokens limits a sentence, since the work of reading one grows faster than its length.
const MostTokens = 400

// At returns the text of a token, or "" beyond either end.
func (ts Tokens) At(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].Text
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

// Among reports whether a word is in a list of words that spaces separate.
func Among(word, words string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

// plainly lowers ASCII capitals and replaces typographic marks. It folds nothing else, so that a
// character that only looks like a letter never becomes one.
func plainly(r rune) rune {
	switch {
	case r >= 'A' && r <= 'Z':
		return r + 'a' - 'A'
	case r == '’':
		return '\''
	case r == '‐' || r == '‑':
		return '-'
	case r == '×':
		return 'x'
	}
	return r
}

var numeral = regexp.MustCompile(`^(?:(\d+,\d) ?[mc]m|(\d+(?:\.\d+)*))`)

// Tokenize splits a span of a text into tokens. A decimal comma before a unit becomes a point.
func Tokenize(text string, within Span) Tokens {
	var all Tokens
	text = text[:within.End]
	for i := within.Start; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		end := i + size
		switch {
		case strings.ContainsRune(" \t\r\n\u00a0\u2009\u202f", r) || plainly(r) == '-' && joinsWords(text[:i], text[end:]):
			i = end
			continue
		case isDigit(r):
			match := numeral.FindStringSubmatch(text[i:min(len(text), i+64)])
			end = i + len(match[1]) + len(match[2])
		case unicode.IsLetter(r):
			end = len(text) - len(strings.TrimLeftFunc(text[i:], func(r rune) bool {
				return unicode.IsLetter(r) || plainly(r) == '\''
			}))
		}
		word := strings.Map(plainly, text[i:end])
		if isDigit(r) {
			word = strings.ReplaceAll(word, ",", ".")
		}
		all = append(all, Token{Span: Span{i, end}, Text: word})
		i = end
	}
	return all
}

// joinsWords reports whether a hyphen is that of "root-filled" or "10-mm".
func joinsWords(before, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return (unicode.IsLetter(last) || isDigit(last)) && unicode.IsLetter(next)
}

// Without returns a copy that lacks the words in a list that spaces separate.
func (ts Tokens) Without(words string) Tokens {
	return slices.DeleteFunc(slices.Clone(ts), func(t Token) bool { return Among(t.Text, words) })
}
