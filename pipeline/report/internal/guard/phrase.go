package guard

import (
	"errors"
	"slices"

	"dentinel/pipeline/report/internal/lex"
)

// A phrase is the part of a sentence between two commas or conjunctions. It holds at most one place
// and one denial, so the order of its words cannot change what it says.
type phrase struct {
	lex.Terms
	lead     lex.Term
	measures []measure
	details  []detail
	borrowed lex.Terms // what it leaves unsaid, taken from its neighbours
	leans    bool      // it takes its subject or its predicate from the phrase before
	echoes   bool      // it repeats the phrase before, as "as is 37" does
	idle     bool      // it only names the subject of the next
}

var (
	predicates = []lex.Role{lex.Noun, lex.Adjective, lex.Extent, outside, lex.Nearness, lex.Course, stock}
	places     = []lex.Role{lex.Teeth, lex.Structure, lex.Canal}
	joiners    = []lex.Role{
		lex.Comma, lex.And, andThen, lex.Or, lex.With, lex.Stop, lex.Colon, because, lex.Exception, lex.Opening, lex.Closing,
	}
	listLeads = []lex.Role{lex.Comma, lex.And, andThen, lex.Or}
)

// whole returns the phrase's own terms and those that it borrowed.
func (p *phrase) whole() lex.Terms { return slices.Concat(p.Terms, p.borrowed) }

func (p *phrase) hasVerb() bool { return p.Has(copula, lex.Affirmation) }

func (p *phrase) shares(other *phrase, roles ...lex.Role) bool {
	return p.Has(roles...) && other.Has(roles...)
}

func (p *phrase) isDenied() bool { return p.whole().Has(lex.Negation) }

// isMeasure reports whether a phrase holds figures, and beyond them only terms with some roles.
func (p *phrase) isMeasure(roles ...lex.Role) bool {
	return p.measures != nil &&
		p.Only(append(roles, lex.Filler, copula, lex.Preposition, measuring, lex.Pronoun, respectively, toward)...)
}

func (p *phrase) absorb(other *phrase) {
	p.Terms, p.measures = slices.Concat(p.Terms, other.Terms), append(p.measures, other.measures...)
	p.details = append(p.details, other.details...)
}

// phrasesOf splits a sentence into phrases, and then joins those that cannot stand alone.
func phrasesOf(ts lex.Terms) ([]*phrase, error) {
	all := []*phrase{{lead: lex.Term{Role: lex.Stop}}}
	for i, t := range ts {
		current := all[len(all)-1]
		isNew := t.Sense == wordHas && current.Has(lex.Noun, lex.Adjective) &&
			ts.At(nextWord(ts, i)).Is(lex.Noun, lex.Negation) && !current.Has(lex.Negation)
		switch {
		case isNew:
			all = append(all, &phrase{lead: lex.Term{Role: lex.With}, Terms: lex.Terms{t}})
		case t.Is(likewise) && (ts[i:].Has(stock) || ts[:i].Has(stock)):
			if len(current.Terms) > 0 {
				all = append(all, &phrase{})
			}
			all[len(all)-1].lead = lex.Term{Role: because}
		case !t.Is(joiners...):
			current.Terms = append(current.Terms, t)
		case len(current.Terms) == 0 || current.Only(lex.Filler, lex.Preposition):
			if len(all) > 1 && (current.lead.Is(lex.Or, lex.Exception) && !t.Is(lex.Comma) ||
				t.Is(lex.Or, lex.Exception) && !current.lead.Is(lex.Comma, lex.Opening, lex.Closing, lex.Stop)) {
				return nil, errors.New("two conjunctions meet")
			}
			current.Terms = nil
			if len(all) > 1 && (current.lead.Is(lex.Comma, lex.Opening, lex.Closing) &&
				!t.Is(lex.Comma, lex.Opening, lex.Closing) || current.lead.Is(lex.Closing) && t.Is(lex.Comma)) {
				current.lead = t
			} else if t.Is(lex.Or, lex.Exception, because) {
				current.lead = t
			}
		default:
			all = append(all, &phrase{lead: t})
		}
	}
	if last := all[len(all)-1]; len(last.Terms) == 0 &&
		(last.lead.Is(lex.Closing) || last.lead.Is(lex.Stop) && last.lead.End-last.lead.Start == 1) {
		all = all[:len(all)-1]
	}
	all = joinPhrases(joinPhrases(takeDetails(all), joinsAtColon), joinsItsFigure)
	for _, p := range all {
		if err := p.pairFigures(); err != nil {
			return nil, err
		}
	}
	return exceptionLast(joinPhrases(joinPhrases(all, joinsMeasures), joinsItsHost)), nil
}

// exceptionLast reorders "apart from 36, all teeth are present", so that the rule comes first.
func exceptionLast(all []*phrase) []*phrase {
	rule := slices.IndexFunc(all, func(p *phrase) bool {
		return p.Means(lex.Whole, lex.Edentulous) || p.First(lex.Teeth).Sense == lex.Present
	})
	if rule < 1 || !all[0].lead.Is(lex.Exception) {
		return all
	}
	all[rule].lead = lex.Term{Role: lex.Stop}
	return slices.Concat(all[rule:rule+1], all[:rule], all[rule+1:])
}

// joinsItsFigure joins the parts of "the bone width is, at 17, 6 mm".
func joinsItsFigure(before, p *phrase) bool {
	if p.lead.Is(lex.Opening) && p.Only(lex.Quantity) && before.Has(lex.Figure) && !before.Has(lex.Quantity) {
		return true // "10 x 4 mm (length x diameter)"
	}
	return before.Has(lex.Quantity) && !before.Has(lex.Figure) && p.lead.Is(lex.Comma, lex.Colon, lex.Opening) &&
		p.Only(lex.Figure, lex.Teeth, lex.Preposition, copula, measuring, respectively) &&
		!p.shares(before, lex.Teeth)
}

func joinPhrases(all []*phrase, joins func(before, p *phrase) bool) []*phrase {
	var kept []*phrase
	for _, p := range all {
		if len(kept) > 0 && joins(kept[len(kept)-1], p) {
			kept[len(kept)-1].absorb(p)
		} else {
			kept = append(kept, p)
		}
	}
	return kept
}

// joinsAtColon joins "Missing: 36", "Tooth 36 (implant)" and "the lower left first molar (36)".
func joinsAtColon(before, p *phrase) bool {
	if p.lead.Is(lex.Opening, lex.Comma) && p.Only(lex.Teeth, lex.Preposition) && before.Has(lex.Teeth) &&
		!before.Last(lex.Teeth).IsNumbered() {
		return true
	}
	return (p.lead.Is(lex.Colon) || p.lead.Is(lex.Opening) && p.Only(lex.Teeth, lex.Preposition) ||
		p.lead.Is(lex.With) && !before.Has(predicates...) && !before.Has(lex.Figure)) &&
		!p.shares(before, lex.Teeth) && !p.shares(before, predicates...) && !p.shares(before, lex.Figure) &&
		!p.shares(before, tally)
}

// joinsMeasures joins "height 5 mm" with "width 6 mm at 17".
func joinsMeasures(before, p *phrase) bool {
	// "A 10 mm long, 4 mm diameter implant".
	if before.isMeasure(lex.Affirmation) && !before.Has(lex.Pronoun) && p.Has(lex.Noun) && p.Index(measuring) >= 0 &&
		p.Index(measuring) < p.Index(lex.Noun) && p.measures != nil {
		return p.lead.Is(lex.Comma, lex.And) && before.lead.Is(lex.Stop) && before.takes(p.measures)
	}
	return before.measures != nil && p.isMeasure(lex.Teeth, lex.Canal, lex.SideWord, lex.Affirmation) &&
		p.lead.Is(lex.Comma, lex.And, andThen, lex.With) && before.takes(p.measures) &&
		(!p.Has(lex.Teeth) || !before.Has(lex.Teeth) && !p.lead.Is(andThen))
}

// takes reports whether a phrase can gain some measures: no name repeats, and all have names or none has.
func (p *phrase) takes(measures []measure) bool {
	return !slices.ContainsFunc(measures, func(m measure) bool {
		return slices.ContainsFunc(p.measures, func(own measure) bool {
			return own.name == m.name && m.name != "" || (own.name == "") != (m.name == "")
		})
	})
}

// joinsItsHost joins figures and qualifiers to the phrase that they describe.
func joinsItsHost(before, p *phrase) bool {
	switch {
	case p.lead.Is(lex.Or, lex.Exception, because):
		return false
	case p.Only(undetermined, limited, respectively, lex.Filler, lex.Preposition, copula, lex.Pronoun) &&
		p.Has(undetermined, limited, respectively),
		p.Has(undetermined) && p.isMeasure(undetermined) && before.measures == nil:
		return true
	case p.lead.Is(lex.Stop):
		return false
	case p.Only(lex.SideWord, lex.Preposition, tally, copula) && p.Has(lex.SideWord) && p.measures == nil:
		return !before.Has(lex.SideWord) && p.lead.Is(lex.Comma, lex.Opening, lex.Colon)
	case before.Only(undetermined, limited, lex.Preposition, copula) && before.measures == nil:
		return true
	case p.lead.Is(lex.Closing) && before.Has(lex.Teeth) && !before.Has(predicates...) && !p.Has(lex.Teeth),
		before.Has(lex.Noun) && !before.Has(lex.Teeth) && !before.hasVerb() && p.lead.Is(lex.Comma) &&
			p.Only(lex.Preposition, lex.Teeth) && p.First(lex.Teeth).Located,
		before.Has(lex.Noun) && !before.Has(lex.Teeth) && before.measures == nil &&
			p.isMeasure(lex.Teeth, lex.Affirmation) && p.lead.Is(lex.With, lex.Comma),
		before.Has(lex.Noun) && !before.Has(lex.Teeth) && !before.hasVerb() && p.lead.Is(lex.Comma, lex.Closing) &&
			p.At(0).Is(copula) && p.measures == nil &&
			p.Only(copula, lex.Affirmation, lex.Preposition, lex.Teeth, lex.SideWord):
		// The sentence goes on after an aside: "An implant, 10 mm long, is at 36."
		return true
	case before.Only(lex.Extent) && !before.Means(lex.Included, lex.Excluded) && p.lead.Is(lex.Comma),
		p.Only(lex.Extent) && !p.Means(lex.Included, lex.Excluded) && p.lead.Is(lex.Comma):
		// "And, at least in part, the sinuses."
		return true
	}
	isAside := p.Has(lex.Canal) && !p.Has(copula) && !before.Has(lex.SideWord, lex.Canal) &&
		p.isMeasure(lex.Canal, lex.SideWord)
	return (p.isMeasure() || isAside) && (before.measures == nil || before.takes(p.measures))
}
