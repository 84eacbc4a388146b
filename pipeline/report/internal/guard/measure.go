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
	jaw    lex.Jaw // to which its wording confines it
	name   lex.Measurement
	values []float64
	apart  bool // as in "1 mm from the canal", which also says that it is close
	listed bool // as in "height and width are 5 and 6 mm"
}

var errFigures = errors.New("cannot tell what a figure measures")

// heightJaws gives the jaw in which each kind of bone height is taken.
var heightJaws = map[lex.Sense]lex.Jaw{toCanal: lex.Mandible, toSinusFloor: lex.Maxilla}

// pairFigures takes the measurements out of a phrase.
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
		if (m.name == lex.Angle) != (f.Sense == lex.Angle) {
			return errors.New("a figure has the wrong unit")
		}
	}
	// A figure stays as a marker of where it stood.
	for i, t := range p.Terms {
		if t.Is(lex.Figure, lex.Quantity) {
			p.Terms[i] = lex.Term{Span: t.Span, Role: measuring}
		}
	}
	return nil
}

// measure gives a phrase's figures to the findings that it states, or else to those that it goes on about.
func (r *strictReader) measure(p *phrase, setting assertion, said []*assertion) error {
	var names []lex.Measurement
	// "Height and width are 5 and 6 mm at 17, and 7 and 8 mm at 27."
	if len(p.measures) == 1 && p.measures[0].name == "" && len(setting.teeth) == 1 && len(r.named) > 1 && len(r.named) == len(p.measures[0].values) {
		values := p.measures[0].values
		p.measures = nil
		for i := range values {
			p.measures = append(p.measures, measure{values: values[i : i+1], listed: true})
		}
	}
	for i, m := range p.measures {
		if len(m.values) > 1 && !r.pairs {
			return errFigures
		}
		if m.name == "" {
			m.name = r.unnamed(p, i, said)
		}
		if m.name == "" || p.Has(lex.Canal) && said == nil && m.name != lex.Distance && len(p.measures) == 1 {
			return errFigures
		}
		hosts, err := r.hosts(p, m, setting, said)
		if err != nil {
			return err
		}
		for _, host := range hosts {
			if host.polarity != lex.Positive || len(m.values) > 1 && len(m.values) != len(host.teeth) {
				return errFigures
			}
			if m.jaw != "" && slices.ContainsFunc(host.places(), func(tooth evidence.FDI) bool {
				return cmp.Or(host.jaw, r.home(host.label(), tooth)) != m.jaw
			}) {
				return errors.New("a height is taken to a structure of the other jaw")
			}
			host.measures = append(host.measures, m)
		}
		names = append(names, m.name)
	}
	if names != nil {
		r.named = names
	}
	isPaired := p.Has(lex.Nearness) && len(setting.teeth) == 2 || slices.ContainsFunc(p.measures, func(m measure) bool { return len(m.values) > 1 || m.listed })
	if p.Has(respectively) && !isPaired {
		return errors.New(`cannot tell what "respectively" pairs`)
	}
	return nil
}

// unnamed names a bare figure: as in the phrase before ("and 6 mm at 27"), or by the one measurement that its finding has.
func (r *strictReader) unnamed(p *phrase, i int, said []*assertion) lex.Measurement {
	if p.Has(lex.Teeth) && !p.Has(predicates...) && len(r.named) == len(p.measures) && r.named[i] != lex.Angle {
		return r.named[i]
	}
	if len(said) == 0 && !p.Has(lex.Teeth) {
		said = r.last
	}
	for _, name := range []lex.Measurement{lex.Size, lex.BridgeSpan, lex.Distance} {
		if len(said) == 1 && len(p.measures) == 1 && slices.Contains(lex.Owners[name], said[0].label()) && said[0].subject != evidence.Implant {
			return name
		}
	}
	return ""
}
