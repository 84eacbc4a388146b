package guard

import (
	"errors"

	"dentinel/pipeline/report/internal/lex"
)

var errDenial = errors.New("cannot tell how far a denial reaches")

// spreadDenials applies a denial to the whole list in "no A, B or C" and in "A and B are not seen".
// It fails on any other sentence in which a denial might reach a second phrase.
func spreadDenials(all []*phrase) error {
	for i, p := range all {
		if p.lead.Is(lex.Or) && !p.isDenied() {
			return errors.New(`"or" leaves open which is meant`)
		}
		if !p.isDenied() {
			continue
		}
		if at := p.Index(lex.Noun); at >= 0 && p.Index(lex.Negation) > at {
			if err := spreadBack(all[:i], p); err != nil {
				return err
			}
		}
		if i+1 < len(all) && all[i+1].lead.Sense == wordWithout && p.lead.Sense != wordWithout {
			return errDenial
		}
		end := i + 1
		for end < len(all) && all[end].lead.Is(lex.Comma) && !all[end].Has(lex.Negation) && !all[end].hasVerb() {
			end++
		}
		if end < len(all) && all[end].lead.Is(lex.Or) {
			last := all[end]
			if last.Has(lex.Negation) || last.lead.Sense != wordNor && last.Has(copula) && p.Has(copula) &&
				p.Has(predicates...) {
				return errDenial
			}
			for _, listed := range all[i+1 : end+1] {
				if !listed.isDenied() {
					listed.borrowed = append(listed.borrowed, lex.Term{Role: lex.Negation})
				}
			}
		} else if i+1 < len(all) && !all[i+1].isDenied() &&
			all[i+1].Has(lex.Noun, lex.Adjective, lex.Nearness, lex.Course, lex.Extent) {
			next := all[i+1]
			standsApart := next.hasVerb() && (p.hasVerb() || p.lead.Is(lex.With, lex.Or) || next.lead.Is(andThen)) ||
				next.lead.Is(andThen) && next.Has(lex.Teeth) && p.hasVerb()
			if next.lead.Is(lex.With) && !next.hasVerb() || next.lead.Is(lex.Comma, lex.And, andThen, lex.Colon, lex.Opening) &&
				!standsApart {
				return errDenial
			}
		}
	}
	return nil
}

// spreadBack applies the denial in "A and B are not seen" to A.
func spreadBack(before []*phrase, p *phrase) error {
	start := len(before)
	for lead := p.lead; start > 0 && lead.Is(lex.Comma, lex.And, andThen); lead = before[start].lead {
		if b := before[start-1]; !b.Has(lex.Noun) || b.hasVerb() || b.isDenied() || b.lead.Is(lex.With) {
			break
		}
		start--
	}
	if listed := before[start:]; len(listed) > 1 || len(listed) == 1 && !p.lead.Is(andThen) {
		for _, b := range listed {
			if b.Has(lex.Teeth) || p.lead.Is(lex.Comma) {
				return errDenial
			}
			b.borrowed = append(b.borrowed, lex.Term{Role: lex.Negation})
		}
	}
	return nil
}
