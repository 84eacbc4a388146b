package report

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A span is a run of a text's bytes.
type span struct{ start, end int }

func (s span) in(text string) string { return text[s.start:s.end] }

// A token is a word in lower case, a number, or one other character.
type token struct {
	span
	text   string
	counts bool // a number that says how many
}

func (t token) isNumber() bool { return t.text != "" && isDigit(rune(t.text[0])) }

type tokens []token

// mostTokens limits a sentence, since the work of reading one grows faster than its length.
const mostTokens = 400

// at returns the text of a token, or "" beyond either end.
func (ts tokens) at(i int) string {
	if i < 0 || i >= len(ts) {
		return ""
	}
	return ts[i].text
}

func isDigit(r rune) bool { return r >= '0' && r <= '9' }

func among(word, words string) bool {
	for candidate := range strings.FieldsSeq(words) {
		if candidate == word {
			return true
		}
	}
	return false
}

// plainly folds ASCII capitals and typographic marks alone, so that no look-alike turns into a letter.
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

func tokenize(text string, within span) tokens {
	var all tokens
	text = text[:within.end]
	for i := within.start; i < len(text); {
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
			end = len(text) - len(strings.TrimLeftFunc(text[i:], func(r rune) bool { return unicode.IsLetter(r) || plainly(r) == '\'' }))
		}
		word := strings.Map(plainly, text[i:end])
		if isDigit(r) {
			word = strings.ReplaceAll(word, ",", ".")
		}
		all = append(all, token{span: span{i, end}, text: word})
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

func (ts tokens) without(words string) tokens {
	return slices.DeleteFunc(slices.Clone(ts), func(t token) bool { return among(t.text, words) })
}
