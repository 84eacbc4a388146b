package guard

import (
	"cmp"
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A measure has one value, or with "respectively" one for each tooth.
type measure struct {
	jaw    lex.Jaw // set if the wording fits only one jaw, as "crest to canal" does
	name   lex.Measurement
	values []float64
	apart  bool // as in "1 mm from the canal", which also says that it is close
	listed bool // as in "height and width are 5 and 6 mm"
}

var errFigures = errors.New("cannot tell what a figure measures")

// heightJaws gives the jaw in which each kind of bone height is taken.
var heightJaws = map[lex.Sense]lex.Jaw{toCanal: lex.Mandible, toSinusFloor: lex.Maxilla}

// pairFigures pairs a phrase's figures with their names, and stores them as its measures.
func (p *phrase) pairFigures() error {
	names, figures := p.All(lex.Quantity), p.All(lex.Figure)
	if len(figures) > 1 || len(figures) == 0 && len(names) > 0 {
		return errFigures
	}
	if len(figures) == 0 {
		return nil
	}
	f := figures[0]
	var jaw lex.Jaw
	for i, name := range names {
		if heightJaws[name.Sense] != "" {
			if jaw != "" {
				return errFigures
			}
			jaw, names[i].Sense = heightJaws[name.Sense], lex.BoneHeight
		}
	}
	names = slices.CompactFunc(names, func(a, b lex.Term) bool { return a.Sense == b.Sense })
	switch {
	case len(names) == 1:
		p.measures = []measure{{name: names[0].Measurement(), values: f.Values, apart: p.Index(toward) > p.Index(lex.Figure)}}
	case len(names) == 0 && p.Has(toward) && p.Index(toward) > p.Index(lex.Figure):
		p.measures = []measure{{name: lex.Distance, values: f.Values, apart: true}}
	case len(names) == 0:
		p.measures = []measure{{name: f.Measurement(), values: f.Values}}
	case len(names) == len(f.Values):
		for i, name := range names {
			p.measures = append(p.measures, measure{name: name.Measurement(), values: f.Values[i : i+1], listed: true})
		}
	default:
		return errFigures
	}
	for i, m := range p.measures {
		p.measures[i].jaw = jaw
		if m.name.IsAngle() != (f.Sense == lex.Angle) {
			return errors.New("a figure has the wrong unit")
		}
	}
	// Later rules ask where the figure stood, so a marker takes its place.
	for i, t := range p.Terms {
		if t.Is(lex.Figure, lex.Quantity) {
			p.Terms[i] = lex.Term{Span: t.Span, Role: measuring}
		}
	}
	return nil
}

// measure gives each of a phrase's figures its name and its owners. Said holds what the phrase states.
func (r *strictReader) measure(p *phrase, setting assertion, said []*assertion) error {
	if r.repeatsList(p, setting) {
		p.measures = p.measures[0].perValue()
	}
	var names []lex.Measurement
	for i, m := range p.measures {
		if len(m.values) > 1 && !r.pairs {
			return errFigures
		}
		if m.name == "" {
			m.name = r.impliedName(p, i, said)
		}
		// If a phrase names the canal and states no finding, its one figure must be the distance.
		misusesCanal := p.Has(lex.Canal) && said == nil && len(p.measures) == 1 && m.name != lex.Distance
		if m.name == "" || misusesCanal {
			return errFigures
		}
		owners, err := r.ownersOf(p, m, setting, said)
		if err != nil {
			return err
		}
		for _, owner := range owners {
			if err := r.attach(m, owner); err != nil {
				return err
			}
		}
		names = append(names, m.name)
	}
	if names != nil {
		r.named = names
	}
	if p.Has(respectively) && !p.hasPairs(setting) {
		return errors.New(`cannot tell what "respectively" pairs`)
	}
	return nil
}

// repeatsList reports whether a phrase's bare values follow the list of names in the phrase before,
// as the last two do in "height and width are 5 and 6 mm at 17, and 7 and 8 mm at 27".
func (r *strictReader) repeatsList(p *phrase, setting assertion) bool {
	if len(p.measures) != 1 || len(setting.teeth) != 1 {
		return false
	}
	m := p.measures[0]
	return m.name == "" && len(m.values) > 1 && len(m.values) == len(r.named)
}

// perValue returns a measure with no name for each value.
func (m measure) perValue() []measure {
	each := make([]measure, len(m.values))
	for i := range each {
		each[i] = measure{values: m.values[i : i+1], listed: true}
	}
	return each
}

// impliedName names a phrase's i-th figure, which has no name of its own, or returns "".
func (r *strictReader) impliedName(p *phrase, i int, said []*assertion) lex.Measurement {
	// "The bone is 5 mm high at 17, and 6 mm at 27." A bare figure is in millimetres, so it is no angle.
	echoesLast := p.Has(lex.Teeth) && !p.Has(predicates...) && len(r.named) == len(p.measures)
	if echoesLast && !r.named[i].IsAngle() {
		return r.named[i]
	}
	if len(said) == 0 && !p.Has(lex.Teeth) {
		said = r.last
	}
	// "An 8 mm lesion" gives the one measurement that a lesion has. An implant has several.
	if len(said) != 1 || len(p.measures) != 1 || said[0].subject == evidence.Implant {
		return ""
	}
	for _, name := range []lex.Measurement{lex.Size, lex.BridgeSpan, lex.Distance} {
		if slices.Contains(name.Owners(), said[0].label()) {
			return name
		}
	}
	return ""
}

// attach gives a measure to a finding, unless the finding cannot have it.
func (r *strictReader) attach(m measure, owner *assertion) error {
	valuesMatchTeeth := len(m.values) == 1 || len(m.values) == len(owner.teeth)
	if owner.polarity != lex.Positive || !valuesMatchTeeth {
		return errFigures
	}
	for _, tooth := range owner.places() {
		if m.jaw != "" && m.jaw != cmp.Or(owner.jaw, r.home(owner.label(), tooth)) {
			return errors.New("a height is taken to a structure of the other jaw")
		}
	}
	owner.measures = append(owner.measures, m)
	return nil
}

// hasPairs reports whether a phrase holds something that "respectively" can pair: two teeth with
// their canals, or several values with their teeth or their names.
func (p *phrase) hasPairs(setting assertion) bool {
	if p.Has(lex.Nearness) && len(setting.teeth) == 2 {
		return true
	}
	return slices.ContainsFunc(p.measures, func(m measure) bool { return len(m.values) > 1 || m.listed })
}
