package guard

import (
	"cmp"
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// hosts finds the findings of which a measure is said.
func (r *strictReader) hosts(p *phrase, m measure, setting assertion, said []*assertion) ([]*assertion, error) {
	owns := func(a *assertion) bool { return slices.Contains(lex.Owners[m.name], a.label()) }
	said = lex.Filter(said, func(a *assertion) bool { return setting.teeth == nil || slices.Equal(a.teeth, setting.teeth) })
	nearest := said
	if len(said) == 0 && setting.teeth == nil {
		if nearest = r.last; len(nearest) == 0 || nearest[0].sentence < r.sentence-1 {
			return nil, errFigures
		}
		if setting.side != "" && cmp.Or(lex.CommonOf(nearest[0].teeth, lex.SideOf), nearest[0].side, lex.BothSides) != setting.side {
			return nil, errors.New("a figure is put on the wrong side")
		}
		// A sentence of its own can only go on about one thing.
		if slices.ContainsFunc(r.assertions, func(a *assertion) bool {
			return nearest[0].sentence < r.sentence && a.sentence == nearest[0].sentence && !slices.Equal(a.teeth, nearest[0].teeth)
		}) {
			return nil, errAttachment
		}
	}
	if own := lex.Filter(nearest, owns); len(own) > 0 {
		// "Severe mandibular atrophy (1 mm)" says it of both; otherwise the last has it.
		if own[0].teeth != nil {
			return own[len(own)-1:], nil
		}
		return own, nil
	}
	if len(nearest) > 0 {
		last := nearest[len(nearest)-1]
		// "48 is impacted and close to the canal, at 42 degrees": a tooth's figure may pass over what else is said of the tooth.
		for _, a := range slices.Backward(r.assertions) {
			if a.sentence != last.sentence || a.teeth == nil || !slices.Equal(a.teeth, last.teeth) || !owns(a) && a.isNoun {
				break
			} else if owns(a) {
				return []*assertion{a}, nil
			}
		}
		if !m.apart || m.name != lex.Distance || !p.Has(lex.Canal) || last.isNoun || last.teeth == nil {
			return nearest[len(nearest)-1:], nil
		}
		setting.teeth = last.teeth
	}

	// "The bone at 17 is 5 mm high" presumes the gap; "48 lies 1 mm from the canal" says that it is close.
	host := setting
	host.presumed, host.side = true, ""
	if len(lex.Owners[m.name]) == 0 {
		return nil, errFigures
	}
	// "The implant at 33 is 8 mm long, and that at 43 is 9 mm long" states the second too.
	if host.subject = lex.Owners[m.name][0]; host.subject == evidence.Implant && p.Has(lex.Pronoun, tally) {
		host.presumed = len(r.last) == 0 || r.last[0].subject != host.subject || r.last[0].presumed
	}
	if m.name == lex.Distance {
		host.presumed = !p.Has(lex.Canal) && (!m.apart || !p.Has(lex.SideWord))
		if slices.ContainsFunc(r.assertions, func(a *assertion) bool {
			return a.subject == evidence.Implant && slices.Contains(a.teeth, host.teeth[0])
		}) {
			host.subject, host.presumed = evidence.Implant, true
		}
	}
	r.assertions, r.last = append(r.assertions, &host), []*assertion{&host}
	return r.last, nil
}
