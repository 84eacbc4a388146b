package lex

import "strings"

// An Entry gives phrases a role and a sense. In Phrases, | separates alternatives, (a|b) is a choice,
// [a|b] is an optional one, and a word that ends in * is a stem.
//
// It is an alias so that go vet lets the grammars write their tables without field names.
type Entry = struct {
	Role    Role
	Sense   Sense
	Phrases string
}

// A Lexicon finds the entry of a phrase. It is a tree with one level for each word.
type Lexicon struct {
	words map[string]*Lexicon
	stems []string
	entry *Entry
}

// NewLexicon builds a lexicon, and leaves the ignored words out of each phrase.
func NewLexicon(ignored string, entries []Entry) *Lexicon {
	root := &Lexicon{}
	for i := range entries {
		for _, phrase := range expand(entries[i].Phrases) {
			root.Add(Filter(strings.Fields(phrase), func(word string) bool { return !Among(word, ignored) }), &entries[i])
		}
	}
	return root
}

// Add adds one phrase. If the phrase already has an entry, it keeps that one.
func (l *Lexicon) Add(words []string, e *Entry) {
	if len(words) == 0 {
		return
	}
	for _, word := range words {
		if l.words[word] == nil {
			if l.words == nil {
				l.words = map[string]*Lexicon{}
			}
			l.words[word] = &Lexicon{}
			if len(word) > 1 && strings.HasSuffix(word, "*") {
				l.stems = append(l.stems, word)
			}
		}
		l = l.words[word]
	}
	if l.entry == nil {
		l.entry = e
	}
}

// Match returns the entry of the longest phrase that starts the tokens, and its length, or nil and 0.
func (l *Lexicon) Match(ts Tokens) (*Entry, int) {
	if l == nil {
		return nil, 0
	}
	best, length := l.entry, 0
	try := func(next *Lexicon) {
		if e, n := next.Match(ts[1:]); e != nil && n+1 > length {
			best, length = e, n+1
		}
	}
	if len(ts) > 0 {
		if next := l.words[ts[0].Text]; next != nil {
			try(next)
		}
		for _, stem := range l.stems {
			if strings.HasPrefix(ts[0].Text, stem[:len(stem)-1]) {
				try(l.words[stem])
			}
		}
	}
	return best, length
}

// expand lists the phrases of a pattern.
func expand(pattern string) []string {
	phrases, _ := expandChoice(pattern)
	return phrases
}

// expandChoice reads up to a closing bracket, and returns what follows it.
func expandChoice(pattern string) (phrases []string, rest string) {
	current := []string{""}
	for pattern != "" && pattern[0] != ')' && pattern[0] != ']' {
		var endings []string
		switch first := pattern[0]; first {
		case '|':
			phrases, current, pattern = append(phrases, current...), []string{""}, pattern[1:]
			continue
		case '(', '[':
			if endings, pattern = expandChoice(pattern[1:]); first == '[' {
				endings = append(endings, "")
			}
		default:
			n := strings.IndexAny(pattern+"|", "|()[]")
			endings, pattern = []string{pattern[:n]}, pattern[n:]
		}
		var longer []string
		for _, beginning := range current {
			for _, ending := range endings {
				longer = append(longer, beginning+ending)
			}
		}
		current = longer
	}
	return append(phrases, current...), pattern[min(1, len(pattern)):]
}
