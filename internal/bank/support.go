package bank

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"dentinel/pipeline/evidence"
)

// A claim is a term with the tooth to which it applies, if any.
type claim struct {
	term  *term
	tooth evidence.FDI
}

// A statement is a parsed clause from another patient's record.
type statement struct {
	teeth                  []evidence.FDI
	conditions, treatments []*term
	advises                bool
}

// parseClause reports false unless it recognises every word, number and code of a clause. An unknown word may be a
// disease, a drug or a name, which no scan supports.
func parseClause(clause string) (s statement, ok bool) {
	named := entities{set[int]{}, set[string]{}}
	// Any mark but those that merely part words, such as a question mark, stays and counts as a word.
	rest := strings.Join(strings.FieldsFunc(strings.ToLower(named.take(clause)), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune("*,.:;()[]-、。", r)
	}), " ")
	s.advises = generalAdvice.MatchString(rest)
	rest = generalAdvice.ReplaceAllString(rest, "")
	pick := func(terms []*term) (picked []*term) {
		for _, t := range terms {
			if t.words.MatchString(rest) || named.codes[t.code] {
				picked, rest = append(picked, t), t.words.ReplaceAllString(rest, "")
				delete(named.codes, t.code)
			}
		}
		return picked
	}
	s.conditions = pick(conditions)
	s.treatments = pick(treatments)
	for _, tooth := range slices.Sorted(maps.Keys(named.teeth)) {
		s.teeth = append(s.teeth, evidence.FDI(tooth))
	}
	unknown := func(word string) bool { return !slices.Contains(filler, word) }
	return s, len(named.codes) == 0 && !slices.ContainsFunc(strings.Fields(rest), unknown)
}

// supportedIn reports whether a record bears out all of a statement, and whether the field is the place for it.
func (s statement) supportedIn(field Field, record evidence.Record) bool {
	terms := slices.Concat(s.conditions, s.treatments)
	allHoldAt := func(tooth evidence.FDI) bool {
		return !slices.ContainsFunc(terms, func(t *term) bool { return !t.holds(record, tooth) })
	}
	switch {
	case field == Diagnosis && (s.advises || len(s.treatments) > 0):
		return false
	case len(s.teeth) > 0:
		// Which word belongs to which tooth is not known, so each must hold at each.
		return slices.ContainsFunc(terms, (*term).ofTooth) && !slices.ContainsFunc(s.teeth, func(n evidence.FDI) bool {
			return !allHoldAt(n)
		})
	case slices.ContainsFunc(s.treatments, (*term).ofTooth) && !slices.ContainsFunc(s.conditions, (*term).ofTooth):
		return false // a bare "Extraction." was meant for another patient's tooth
	case len(terms) == 0:
		return s.advises
	}
	return slices.ContainsFunc(evidence.Positions(), allHoldAt)
}

func (s statement) claims() (all []claim) {
	for _, t := range slices.Concat(s.conditions, s.treatments) {
		if len(s.teeth) == 0 || !t.ofTooth() {
			all = append(all, claim{term: t})
			continue
		}
		for _, tooth := range s.teeth {
			all = append(all, claim{t, tooth})
		}
	}
	return all
}

func (t *term) ofTooth() bool { return t.needs[0].Kind() == evidence.ToothKind }

func (t *term) holds(record evidence.Record, tooth evidence.FDI) bool {
	return len(t.grounds(record, tooth)) > 0
}

// grounds returns the IDs of the findings that bear a term out at a tooth.
func (t *term) grounds(record evidence.Record, tooth evidence.FDI) (ids []string) {
	for _, f := range record.Findings {
		switch {
		case t.ofTooth() && f.Tooth != tooth:
		case slices.Contains(t.unless, f.Label):
			return nil
		case f.Label == evidence.Missing && f.Tooth.ThirdMolar():
			// A third molar may never have formed, and is not replaced.
		case slices.Contains(t.needs, f.Label):
			ids = append(ids, f.ID)
		}
	}
	return ids
}
