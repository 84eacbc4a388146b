package guard

import (
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A detail is one of an impacted tooth's, as a record spells it.
type detail struct{ name, value string }

var errDetail = errors.New("cannot tell which impacted tooth a detail describes")

// takeDetails moves the details out of each phrase's terms. A phrase that holds nothing else joins the one before,
// so that the rest of the sentence reads as it would without them.
func takeDetails(all []*phrase) []*phrase {
	for _, p := range all {
		for _, t := range p.All(describing) {
			p.details = append(p.details, t.Sense.(detail))
		}
		p.Terms = lex.Filter(p.Terms, func(t lex.Term) bool { return !t.Is(describing) })
	}
	return joinPhrases(all, func(_, p *phrase) bool {
		isAside := p.details != nil && p.Only(lex.Filler, copula, lex.Affirmation) &&
			p.lead.Is(lex.Opening, lex.Closing, lex.Comma, lex.And, andThen, lex.With, lex.Colon) &&
			p.lead.Sense != wordWithout
		if isAside {
			p.Terms = nil
		}
		return isAside
	})
}

// describe gives a phrase's details to the impaction of the teeth that it speaks of, in the same sentence.
func (r *strictReader) describe(p *phrase) error {
	if p.details == nil {
		return nil
	}
	if p.idle || p.isDenied() || len(r.last) == 0 {
		return errDetail
	}
	teeth := r.last[0].teeth
	for _, a := range slices.Backward(r.assertions) {
		isInPhrase := slices.Contains(r.last, a)
		if a.sentence != r.sentence || !isInPhrase && (teeth == nil || !slices.Equal(a.teeth, teeth)) {
			break
		}
		if a.subject == evidence.Impacted && a.polarity == lex.Positive && !a.presumed && a.side != lex.BothSides {
			a.details = append(a.details, p.details...)
			return nil
		}
	}
	return errDetail
}
