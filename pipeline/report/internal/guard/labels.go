package guard

import (
	"errors"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// labels reads a phrase that states or denies findings, in three steps. An adjective before the teeth
// is stated by itself, [strictReader.relate] says which findings the other words name, and
// [strictReader.assert] states each of those. The setting holds the phrase's place and polarity.
func (r *strictReader) labels(p *phrase, setting assertion) ([]*assertion, error) {
	ts := p.whole()
	if err := r.uses(p, findingRoles(ts)...); err != nil {
		return nil, err
	}
	if !suitsStructure(ts) {
		return nil, errors.New("a finding is put in the wrong structure")
	}
	// "The sinuses show disease" is said of both, so it cannot also name one side.
	if ts.Means(pathology) && ts.First(lex.Structure).Name.Plural {
		if ts.Has(lex.SideWord) && setting.side != lex.BothSides {
			return nil, errAttachment
		}
		setting.side = lex.BothSides
	}

	said, named, err := takeAttribute(p, setting)
	if err != nil {
		return nil, err
	}
	findings, err := r.relate(p, &setting, named)
	if err != nil {
		return nil, err
	}
	for _, finding := range findings {
		more, err := r.assert(p, setting, finding)
		if err != nil {
			return nil, err
		}
		said = append(said, more...)
	}
	return said, nil
}

// findingRoles lists the roles that a phrase about findings may hold.
func findingRoles(ts lex.Terms) []lex.Role {
	roles := []lex.Role{
		lex.Noun, lex.Adjective, lex.Teeth, lex.ToothWord, lex.SideWord, lex.JawWord, lex.Structure, lex.Negation,
		tally, undetermined, limited, replacing,
	}
	if ts.Has(lex.Nearness) {
		roles = append(roles, lex.Nearness, lex.Canal, toward, respectively)
	}
	return roles
}

// suitsStructure reports whether a phrase's findings can lie in the structure that it names.
// The sinuses hold only their own disease, and bare "pathology" must be theirs.
func suitsStructure(ts lex.Terms) bool {
	// A structure's sense is the label of its exclusion from the scan.
	switch ts.First(lex.Structure).Label() {
	case "", evidence.MaxillaNotIncluded:
		return !ts.Means(pathology)
	case evidence.SinusesNotIncluded:
		return ts.Means(pathology, evidence.SinusPathology)
	}
	return false
}

// takeAttribute states the adjective before a phrase's teeth, if the phrase says more of them, and
// returns the other words that name findings. "Impacted tooth 48 is not close to the canal" does
// not deny the impaction.
func takeAttribute(p *phrase, setting assertion) (said []*assertion, named lex.Terms, err error) {
	ts, teethAt := p.whole(), p.Index(lex.Teeth)
	named, word := ts.All(lex.Noun, lex.Adjective), p.At(teethAt-1)
	saysMore := len(named) > 1 || ts.Has(lex.Nearness)
	if !word.Is(lex.Adjective) || word.Sense == lex.Absence || !saysMore {
		return nil, named, nil
	}
	// In "no impacted tooth 48 is close to the canal" the denial could be of either.
	if before := p.Terms[:teethAt]; before.Has(lex.Negation) && !before.Has(lex.Noun, lex.Canal) {
		return nil, nil, errDenial
	}
	attribute := setting
	attribute.polarity, attribute.subject = lex.Positive, word.Sense
	if word.Sense == lex.Edentulous {
		attribute.subject = evidence.Missing
	}
	return []*assertion{&attribute}, lex.Filter(named, func(t lex.Term) bool { return t.Span != word.Span }), nil
}
