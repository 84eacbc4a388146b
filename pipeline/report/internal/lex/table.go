package lex

import (
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// WithTableWords returns a grammar's entries, followed by the words that the tables of package evidence give each
// label and measurement that has no entry and is no exception. So a new row is read with no change to the grammar.
func WithTableWords(own []Entry, except ...Sense) []Entry {
	lacks := func(sense Sense) bool {
		return !slices.Contains(except, sense) && !slices.ContainsFunc(own, func(e Entry) bool { return e.Sense == sense })
	}
	entries := slices.Clone(own)
	for _, label := range evidence.Labels() {
		// The scan's extent and the relations to the canal are whole sentences, for which the grammars have rules.
		if info := label.Info(); lacks(label) && !info.OfScan && info.Kind != evidence.RelationKind {
			entries = append(entries, labelEntries(info)...)
		}
	}
	for _, name := range evidence.Measurements() {
		if lacks(Measurement(name)) {
			entries = append(entries, Entry{Quantity, Measurement(name), asPhrase(evidence.Measurement(name).Words)})
		}
	}
	return entries
}

func labelEntries(info evidence.LabelInfo) (entries []Entry) {
	add := func(role Role, words string) { entries = append(entries, Entry{role, info.Label, asPhrase(words)}) }
	for _, noun := range []string{info.One, info.Many, info.Topic} {
		// In "rotated tooth" only the adjective names the finding, since a number may follow "tooth".
		if adjective := strings.TrimSuffix(strings.TrimSuffix(noun, " tooth"), " teeth"); adjective != noun {
			add(Adjective, adjective)
		} else {
			add(Noun, noun)
		}
	}
	for _, predicate := range []string{info.Is, info.Are} {
		verb, rest, _ := strings.Cut(predicate, " ")
		if Among(verb, "is are") {
			add(Adjective, rest)
		} else {
			add(Noun, rest)
		}
	}
	return entries
}

func asPhrase(words string) string { return strings.ToLower(strings.ReplaceAll(words, "-", " ")) }
