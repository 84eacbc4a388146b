package guard

import (
	"errors"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// labels reads a phrase that states or denies findings.
func (r *strictReader) labels(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	roles := []lex.Role{lex.Noun, lex.Adjective, lex.Teeth, lex.ToothWord, lex.SideWord, lex.JawWord, lex.Structure, lex.Negation, tally, undetermined, limited, replacing}
	if ts.Has(lex.Nearness) {
		roles = append(roles, lex.Nearness, lex.Canal, toward, respectively)
	}
	if err := r.uses(p, roles...); err != nil {
		return nil, err
	}
	if s := ts.First(lex.Structure).Label(); s != "" && s != evidence.MaxillaNotIncluded &&
		(s != evidence.SinusesNotIncluded || !ts.Means(pathology, evidence.SinusPathology)) || ts.Means(pathology) && s != evidence.SinusesNotIncluded {
		return nil, errors.New("a finding is put in the wrong structure")
	}
	if ts.Has(lex.SideWord) && ts.Means(pathology) && ts.First(lex.Structure).Name.Plural && a.side != lex.BothSides {
		return nil, errAttachment
	} else if ts.Means(pathology) && ts.First(lex.Structure).Name.Plural {
		a.side = lex.BothSides
	}

	var said []*assertion
	named := ts.All(lex.Noun, lex.Adjective)
	// "Impacted tooth 48" is so whatever else is said or denied of it.
	if at := p.Index(lex.Teeth); p.At(at-1).Is(lex.Adjective) && (len(named) > 1 || ts.Has(lex.Nearness)) && p.At(at-1).Sense != lex.Absence {
		attribute := a
		attribute.polarity, attribute.subject = lex.Positive, p.At(at-1).Sense
		if attribute.subject == lex.Edentulous {
			attribute.subject = evidence.Missing
		}
		if p.Terms[:at].Has(lex.Negation) && !p.Terms[:at].Has(lex.Noun, lex.Canal) {
			return nil, errDenial
		}
		said, named = append(said, &attribute), lex.Filter(named, func(t lex.Term) bool { return t.Span != p.At(at-1).Span })
	}
	named, err := r.relate(p, &a, named)
	if err != nil {
		return nil, err
	}
	for _, t := range named {
		more, err := r.label(p, a, t)
		if err != nil {
			return nil, err
		}
		said = append(said, more...)
	}
	return said, nil
}
