package report

import (
	"cmp"
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
)

// A phrase is the part of a sentence between two commas or conjunctions. It holds at most one place
// and one denial, so the order of its words cannot change what it says.
type phrase struct {
	termList
	lead     term
	measures []measure
	borrowed termList // what it leaves unsaid, taken from its neighbours
	leans    bool     // on the phrase before, for its subject
	echoes   bool     // "as is…", with the polarity of the phrase before
	idle     bool     // it only names the subject of the next
}

// A measure has one value, or with "respectively" one for each tooth.
type measure struct {
	jaw    evidence.Label // to which its wording confines it
	name   evidence.Label
	values []float64
	apart  bool // as in "1 mm from the canal", which also says that it is close
	listed bool // as in "height and width are 5 and 6 mm"
}

var (
	predicates = []role{noun, adjective, extent, outside, nearness, course, stock}
	places     = []role{teeth, structure, canal}
	joiners    = []role{comma, and, andThen, or, with, stop, colon, because, exception, opening, closing}
	listLeads  = []role{comma, and, andThen, or}
)

func (p *phrase) whole() termList { return slices.Concat(p.termList, p.borrowed) }

func (p *phrase) hasVerb() bool { return p.has(copula, affirmation) }

func (p *phrase) shares(other *phrase, roles ...role) bool {
	return p.has(roles...) && other.has(roles...)
}

func (p *phrase) isDenied() bool { return p.whole().has(negation) }

// isMeasure reports whether a phrase holds figures, and beyond them only terms with some roles.
func (p *phrase) isMeasure(roles ...role) bool {
	return p.measures != nil && p.only(append(roles, filler, copula, preposition, measuring, pronoun, respectively, toward)...)
}

func (p *phrase) absorb(other *phrase) {
	p.termList, p.measures = slices.Concat(p.termList, other.termList), append(p.measures, other.measures...)
}

// phrasesOf parts a sentence, and joins again the parts that cannot stand alone.
func phrasesOf(ts termList) ([]*phrase, error) {
	all := []*phrase{{lead: term{role: stop}}}
	for i, t := range ts {
		current := all[len(all)-1]
		isNew := t.sense == "has" && current.has(noun, adjective) && ts.at(nextWord(ts, i)).is(noun, negation) && !current.has(negation)
		switch {
		case isNew:
			all = append(all, &phrase{lead: term{role: with}, termList: termList{t}})
		case t.is(likewise) && (ts[i:].has(stock) || ts[:i].has(stock)):
			if len(current.termList) > 0 {
				all = append(all, &phrase{})
			}
			all[len(all)-1].lead = term{role: because}
		case !t.is(joiners...):
			current.termList = append(current.termList, t)
		case len(current.termList) == 0 || current.only(filler, preposition):
			if len(all) > 1 && (current.lead.is(or, exception) && !t.is(comma) || t.is(or, exception) && !current.lead.is(comma, opening, closing, stop)) {
				return nil, errors.New("two conjunctions meet")
			}
			current.termList = nil
			if len(all) > 1 && (current.lead.is(comma, opening, closing) && !t.is(comma, opening, closing) || current.lead.is(closing) && t.is(comma)) {
				current.lead = t
			} else if t.is(or, exception, because) {
				current.lead = t
			}
		default:
			all = append(all, &phrase{lead: t})
		}
	}
	if last := all[len(all)-1]; len(last.termList) == 0 && (last.lead.is(closing) || last.lead.is(stop) && last.lead.end-last.lead.start == 1) {
		all = all[:len(all)-1]
	}
	all = joinPhrases(joinPhrases(all, joinsAtColon), joinsItsFigure)
	for _, p := range all {
		if err := p.pairFigures(); err != nil {
			return nil, err
		}
	}
	return exceptionLast(joinPhrases(joinPhrases(all, joinsMeasures), joinsItsHost)), nil
}

// exceptionLast turns "apart from 36, all teeth are present" round.
func exceptionLast(all []*phrase) []*phrase {
	rule := slices.IndexFunc(all, func(p *phrase) bool { return p.means(whole, edentulous) || p.first(teeth).sense == present })
	if rule < 1 || !all[0].lead.is(exception) {
		return all
	}
	all[rule].lead = term{role: stop}
	return slices.Concat(all[rule:rule+1], all[:rule], all[rule+1:])
}

// joinsItsFigure joins the parts of "the bone width is, at 17, 6 mm".
func joinsItsFigure(before, p *phrase) bool {
	if p.lead.is(opening) && p.only(quantity) && before.has(figure) && !before.has(quantity) {
		return true // "10 x 4 mm (length x diameter)"
	}
	return before.has(quantity) && !before.has(figure) && p.lead.is(comma, colon, opening) && p.only(figure, teeth, preposition, copula, measuring, respectively) &&
		!p.shares(before, teeth)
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
	if p.lead.is(opening, comma) && p.only(teeth, preposition) && before.has(teeth) && !before.last(teeth).isNumbered() {
		return true
	}
	return (p.lead.is(colon) || p.lead.is(opening) && p.only(teeth, preposition) || p.lead.is(with) && !before.has(predicates...) && !before.has(figure)) &&
		!p.shares(before, teeth) && !p.shares(before, predicates...) && !p.shares(before, figure) && !p.shares(before, tally)
}

// joinsMeasures joins "height 5 mm" with "width 6 mm at 17".
func joinsMeasures(before, p *phrase) bool {
	// "A 10 mm long, 4 mm diameter implant".
	if before.isMeasure(affirmation) && !before.has(pronoun) && p.has(noun) && p.index(measuring) >= 0 && p.index(measuring) < p.index(noun) && p.measures != nil {
		return p.lead.is(comma, and) && before.lead.is(stop) && before.takes(p.measures)
	}
	return before.measures != nil && p.isMeasure(teeth, canal, sideWord, affirmation) && p.lead.is(comma, and, andThen, with) && before.takes(p.measures) &&
		(!p.has(teeth) || !before.has(teeth) && !p.lead.is(andThen))
}

func (p *phrase) takes(measures []measure) bool {
	return !slices.ContainsFunc(measures, func(m measure) bool {
		return slices.ContainsFunc(p.measures, func(own measure) bool {
			return own.name == m.name && m.name != "" || (own.name == "") != (m.name == "")
		})
	})
}

// joinsItsHost joins figures and qualifiers to what they are said of.
func joinsItsHost(before, p *phrase) bool {
	switch {
	case p.lead.is(or, exception, because):
		return false
	case p.only(undetermined, limited, respectively, filler, preposition, copula, pronoun) && p.has(undetermined, limited, respectively),
		p.has(undetermined) && p.isMeasure(undetermined) && before.measures == nil:
		return true
	case p.lead.is(stop):
		return false
	case p.only(sideWord, preposition, tally, copula) && p.has(sideWord) && p.measures == nil:
		return !before.has(sideWord) && p.lead.is(comma, opening, colon)
	case before.only(undetermined, limited, preposition, copula) && before.measures == nil:
		return true
	case p.lead.is(closing) && before.has(teeth) && !before.has(predicates...) && !p.has(teeth),
		before.has(noun) && !before.has(teeth) && !before.hasVerb() && p.lead.is(comma) && p.only(preposition, teeth) && p.first(teeth).located,
		before.has(noun) && !before.has(teeth) && before.measures == nil && p.isMeasure(teeth, affirmation) && p.lead.is(with, comma),
		before.has(noun) && !before.has(teeth) && !before.hasVerb() && p.lead.is(comma, closing) && p.at(0).is(copula) && p.measures == nil &&
			p.only(copula, affirmation, preposition, teeth, sideWord):
		// The sentence goes on after an aside: "An implant, 10 mm long, is at 36."
		return true
	case before.only(extent) && !before.means(included, excluded) && p.lead.is(comma), p.only(extent) && !p.means(included, excluded) && p.lead.is(comma):
		// "And, at least in part, the sinuses."
		return true
	}
	isAside := p.has(canal) && !p.has(copula) && !before.has(sideWord, canal) && p.isMeasure(canal, sideWord)
	return (p.isMeasure() || isAside) && (before.measures == nil || before.takes(p.measures))
}

var errFigures = errors.New("cannot tell what a figure measures")

// heightJaws gives the jaw in which each kind of bone height is taken.
var heightJaws = map[evidence.Label]evidence.Label{toCanal: lowerJaw, toSinusFloor: upperJaw}

// pairFigures takes the measurements out of a phrase.
func (p *phrase) pairFigures() error {
	names, figures := p.all(quantity), p.all(figure)
	if len(figures) > 1 || len(figures) == 0 && len(names) > 0 {
		return errFigures
	}
	if len(figures) == 0 {
		return nil
	}
	f := figures[0]
	var jaw evidence.Label
	for i, name := range names {
		if heightJaws[name.sense] != "" {
			if jaw != "" {
				return errFigures
			}
			jaw, names[i].sense = heightJaws[name.sense], evidence.BoneHeightMM
		}
	}
	names = slices.CompactFunc(names, func(a, b term) bool { return a.sense == b.sense })
	switch {
	case len(names) == 1:
		p.measures = []measure{{name: names[0].sense, values: f.values, apart: p.index(toward) > p.index(figure)}}
	case len(names) == 0 && p.has(toward) && p.index(toward) > p.index(figure):
		p.measures = []measure{{name: evidence.DistanceMM, values: f.values, apart: true}}
	case len(names) == 0:
		p.measures = []measure{{name: f.sense, values: f.values}}
	case len(names) == len(f.values):
		for i, name := range names {
			p.measures = append(p.measures, measure{name: name.sense, values: f.values[i : i+1], listed: true})
		}
	default:
		return errFigures
	}
	for i, m := range p.measures {
		p.measures[i].jaw = jaw
		if (m.name == evidence.AngleDeg) != (f.sense == evidence.AngleDeg) {
			return errors.New("a figure has the wrong unit")
		}
	}
	// A figure stays as a marker of where it stood.
	for i, t := range p.termList {
		if t.is(figure, quantity) {
			p.termList[i] = term{span: t.span, role: measuring, sense: cmp.Or(t.sense, "figure")}
		}
	}
	return nil
}

var errDenial = errors.New("cannot tell how far a denial reaches")

// spreadDenials carries "no" forward over a list that "or" closes, and "not seen" back over one
// that "and" closes. Wherever else a reader might carry it, the sentence fails.
func spreadDenials(all []*phrase) error {
	for i, p := range all {
		if p.lead.is(or) && !p.isDenied() {
			return errors.New(`"or" leaves open which is meant`)
		}
		if !p.isDenied() {
			continue
		}
		if at := p.index(noun); at >= 0 && p.index(negation) > at {
			if err := spreadBack(all[:i], p); err != nil {
				return err
			}
		}
		if i+1 < len(all) && all[i+1].lead.sense == "without" && p.lead.sense != "without" {
			return errDenial
		}
		end := i + 1
		for end < len(all) && all[end].lead.is(comma) && !all[end].has(negation) && !all[end].hasVerb() {
			end++
		}
		if end < len(all) && all[end].lead.is(or) {
			last := all[end]
			if last.has(negation) || last.lead.sense != "nor" && last.has(copula) && p.has(copula) && p.has(predicates...) {
				return errDenial
			}
			for _, listed := range all[i+1 : end+1] {
				if !listed.isDenied() {
					listed.borrowed = append(listed.borrowed, term{role: negation})
				}
			}
		} else if i+1 < len(all) && !all[i+1].isDenied() && all[i+1].has(noun, adjective, nearness, course, extent) {
			next := all[i+1]
			standsApart := next.hasVerb() && (p.hasVerb() || p.lead.is(with, or) || next.lead.is(andThen)) || next.lead.is(andThen) && next.has(teeth) && p.hasVerb()
			if next.lead.is(with) && !next.hasVerb() || next.lead.is(comma, and, andThen, colon, opening) && !standsApart {
				return errDenial
			}
		}
	}
	return nil
}

func spreadBack(before []*phrase, p *phrase) error {
	start := len(before)
	for lead := p.lead; start > 0 && lead.is(comma, and, andThen); lead = before[start].lead {
		if b := before[start-1]; !b.has(noun) || b.hasVerb() || b.isDenied() || b.lead.is(with) {
			break
		}
		start--
	}
	if listed := before[start:]; len(listed) > 1 || len(listed) == 1 && !p.lead.is(andThen) {
		for _, b := range listed {
			if b.has(teeth) || p.lead.is(comma) {
				return errDenial
			}
			b.borrowed = append(b.borrowed, term{role: negation})
		}
	}
	return nil
}
