package report

import (
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// A role is the part that a phrase plays in a sentence. The parser and the guard share these, and each adds its own.
type role int

const (
	unknown role = iota
	filler
	noun      // a finding, named: "implant"
	adjective // a finding, said of a tooth: "impacted"
	teeth     // numbered or named
	toothWord // "tooth", with no number
	sideWord
	jawWord
	structure // the maxilla, the sinuses or the condyles, by the label of its exclusion
	extent    // how much of a structure the scan holds
	canal
	nearness
	course
	quantity // the name of a measurement
	figure   // its value
	negation
	affirmation // "is seen"
	preposition
	pronoun
	exception
	comma
	and
	or
	with
	stop // a semicolon, or a word such as "whereas"
	colon
	opening
	closing
	sharedRoles
)

// The senses of a side, a jaw and an extent, beyond the sides and the jaws' titles.
const (
	both     = "both"
	whole    = "whole"
	included = "included"
	partly   = "partly"
	excluded = "excluded"
)

// Stand-ins for a label that the rest of the sentence decides.
const (
	present    = "present"
	edentulous = "edentulous"
	ridge      = "ridge"
	atrophy    = "atrophy"
	lesion     = "lesion"
	lingual    = "lingual"
	buccal     = "buccal"
)

// An entry gives phrases a role and a sense, which is often a label. In phrases, | parts alternatives,
// (a|b) is a choice, [a|b] an optional one, and a word that ends in * is a stem.
type entry struct {
	role    role
	sense   evidence.Label
	phrases string
}

// A term is a phrase of a sentence, understood.
type term struct {
	span
	role    role
	sense   evidence.Label
	teeth   []evidence.FDI
	through []evidence.FDI // the teeth if "34-37" is a range, where teeth holds its two ends
	name    toothName
	values  []float64
	located bool // follows a preposition
}

func (t term) is(roles ...role) bool { return slices.Contains(roles, t.role) }

type termList []term

// at returns a term, or an unknown one beyond either end.
func (ts termList) at(i int) term {
	if i < 0 || i >= len(ts) {
		return term{}
	}
	return ts[i]
}

func (ts termList) index(roles ...role) int {
	return slices.IndexFunc(ts, func(t term) bool { return t.is(roles...) })
}

func (ts termList) has(roles ...role) bool { return ts.index(roles...) >= 0 }

func (ts termList) first(roles ...role) term { return ts.at(ts.index(roles...)) }

func (ts termList) last(roles ...role) term {
	for _, t := range slices.Backward(ts) {
		if t.is(roles...) {
			return t
		}
	}
	return term{}
}

func (ts termList) all(roles ...role) termList {
	return filter(ts, func(t term) bool { return t.is(roles...) })
}

func (ts termList) only(roles ...role) bool {
	return !slices.ContainsFunc(ts, func(t term) bool { return !t.is(roles...) })
}

func (ts termList) means(senses ...evidence.Label) bool {
	return slices.ContainsFunc(ts, func(t term) bool { return slices.Contains(senses, t.sense) })
}

func (ts termList) span() span { return span{ts[0].start, ts[len(ts)-1].end} }

// split parts terms at each one with a role, which is dropped.
func (ts termList) split(at role) []termList {
	var parts []termList
	for len(ts) > 0 {
		i := ts.index(at)
		if i < 0 {
			return append(parts, ts)
		}
		if i > 0 {
			parts = append(parts, ts[:i])
		}
		ts = ts[i+1:]
	}
	return parts
}

// A lexicon is a tree of phrases, a word to each level.
type lexicon struct {
	words map[string]*lexicon
	stems []string
	entry *entry
}

// newLexicon leaves the ignored words out of each phrase. Of two entries with one phrase, the first counts.
func newLexicon(ignored string, entries []entry) *lexicon {
	root := &lexicon{}
	for i := range entries {
		for _, phrase := range expand(entries[i].phrases) {
			root.add(filter(strings.Fields(phrase), func(word string) bool { return !among(word, ignored) }), &entries[i])
		}
	}
	return root
}

func (l *lexicon) add(words []string, e *entry) {
	if len(words) == 0 {
		return
	}
	for _, word := range words {
		if l.words[word] == nil {
			if l.words == nil {
				l.words = map[string]*lexicon{}
			}
			l.words[word] = &lexicon{}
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

// match returns the entry of the longest phrase that starts the tokens, and its length, or nil and 0.
func (l *lexicon) match(ts tokens) (*entry, int) {
	if l == nil {
		return nil, 0
	}
	best, length := l.entry, 0
	try := func(next *lexicon) {
		if e, n := next.match(ts[1:]); e != nil && n+1 > length {
			best, length = e, n+1
		}
	}
	if len(ts) > 0 {
		if next := l.words[ts[0].text]; next != nil {
			try(next)
		}
		for _, stem := range l.stems {
			if strings.HasPrefix(ts[0].text, stem[:len(stem)-1]) {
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
