package guard

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

var errSeveral = errors.New("cannot tell how two findings in one phrase relate")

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

// relate settles the few ways in which two findings may share a phrase, and returns those that it states.
func (r *strictReader) relate(p *phrase, a *assertion, named lex.Terms) (lex.Terms, error) {
	ts := p.whole()
	missing := lex.Term{Role: lex.Adjective, Sense: evidence.Missing}
	isPositive := a.polarity == lex.Positive
	if ts.Has(replacing) {
		// "The crown was replaced by an implant" is another matter.
		link, at := ts.First(replacing), ts.Index(replacing)
		isOfWork := link.Sense == wordBy && (ts[:at].Has(lex.Noun) || !p.Has(lex.Teeth) && slices.ContainsFunc(r.last, func(a *assertion) bool { return a.isNoun }))
		if len(named) != 1 || !named.Means(evidence.Implant, evidence.ProsthesisRelated) || !isPositive || isOfWork || link.Sense == nil && ts.Index(lex.Noun) > at {
			return nil, errSeveral
		}
		return lex.Terms{missing, named[0]}, nil
	}
	if ts.Has(lex.Nearness) {
		return r.nearness(p, a, named)
	}
	switch {
	case len(named) == 0 && ts.First(lex.ToothWord).Name.Plural && !isPositive && a.teeth == nil && (p.hasVerb() || p.lead.Is(lex.With)):
		a.polarity = lex.Positive
		return lex.Terms{{Role: lex.Adjective, Sense: lex.Edentulous}}, nil
	case len(named) == 0 && (ts.First(lex.Teeth).Located || !isPositive && !ts.Means(lex.Present)):
		return nil, errors.New("cannot tell what is said to be there")
	case len(named) == 0 && !isPositive:
		a.polarity = lex.Positive
		return lex.Terms{missing}, nil
	case len(named) == 0:
		return lex.Terms{{Role: lex.Adjective, Sense: lex.Present}}, nil
	case len(named) == 1 && named[0].Is(lex.Adjective) && named[0].Sense == evidence.AtrophySevere:
		if len(r.last) != 1 || r.last[0].subject != evidence.AtrophyMaxilla && r.last[0].subject != evidence.AtrophyMandible || !isPositive {
			return nil, errAttachment
		}
		a.jaw = cmp.Or(a.jaw, r.last[0].jaw)
		return named, nil
	case len(named) == 1 && named[0].Sense == lex.ImplantCrown && isPositive:
		return lex.Terms{{Role: lex.Noun, Sense: evidence.Crown}, {Role: lex.Noun, Sense: evidence.Implant}}, nil
	case len(named) == 1:
		return named, nil
	case len(named) > 2 || !isPositive:
	case named[0].Sense == evidence.AtrophySevere && named[1].Sense == lex.Atrophy:
		return lex.Terms{{Role: lex.Noun, Sense: evidence.AtrophySevere}}, nil
	case named[0].Sense == evidence.Crown && named[1].Sense == evidence.Implant && (named[0].Is(lex.Adjective) || ts.At(ts.Index(lex.Noun)+1).Is(lex.Preposition, copula)),
		named[0].Sense == evidence.Implant && named[1].Sense == evidence.Crown && named[1].Is(lex.Adjective),
		named[0].Sense == lex.Edentulous && ts.At(ts.Index(lex.Adjective)+1).Is(lex.JawWord, lex.Structure) && named[1].Is(lex.Noun),
		named[0].Sense == evidence.Implant && named[1].Sense == evidence.Crown && ts.Means(wordHas),
		named.Means(lex.Ridge) && named.Means(lex.Edentulous, evidence.Implant):
		return named, nil
	}
	return nil, errSeveral
}

func (r *strictReader) nearness(p *phrase, a *assertion, named lex.Terms) (lex.Terms, error) {
	ts := p.whole()
	switch {
	case !ts.Has(lex.Canal) || len(named) > 1 || len(named) == 1 && !named[0].IsLesion():
		return nil, errSeveral
	case len(named) == 0 && a.teeth == nil && !ts.Has(lex.ToothWord):
		return nil, errAttachment
	}
	if a.side == "" && a.teeth == nil && ts.First(lex.Canal).Name.Plural {
		a.side = lex.BothSides
	}
	if len(named) == 0 {
		return lex.Terms{{Role: lex.Adjective, Sense: evidence.ToothCloseToCanal}}, nil
	}
	near := lex.Term{Role: lex.Adjective, Sense: evidence.LesionCloseToCanal}
	if named[0].Sense == lex.Lesion {
		return lex.Terms{near}, nil
	} else if a.polarity != lex.Positive {
		return nil, errDenial
	}
	return lex.Terms{named[0], near}, nil
}

// label gives one finding its label and number.
func (r *strictReader) label(p *phrase, a assertion, t lex.Term) ([]*assertion, error) {
	ts := p.whole()
	label, jaw := t.Sense, cmp.Or(a.jaw, r.jaw)
	a.isNoun = t.Is(lex.Noun)
	if ts.Has(tally) && ts.First(tally).Values[0] != 1 && a.teeth == nil && !r.style.IsCountable(t.Label()) && label != lex.Present {
		return nil, errors.New("counts what the record does not")
	}
	switch label {
	case lex.Absence:
		label = evidence.Missing
	case pathology:
		label = evidence.SinusPathology
	case lex.Ridge:
		if a.teeth == nil && a.polarity == lex.Positive && r.hasFigures && !ts.Has(lex.SideWord, tally) {
			return nil, nil
		}
		if label, a.presumed = evidence.Missing, true; a.teeth == nil || a.polarity != lex.Positive {
			return nil, errAttachment
		}
	case lex.Edentulous:
		if label = evidence.Missing; a.polarity != lex.Positive || a.teeth == nil && (jaw == "" || a.side != "") {
			return nil, errAttachment
		} else if a.teeth == nil || ts.At(ts.Index(lex.Adjective)+1).Is(lex.JawWord, lex.Structure) {
			a.teeth, a.jaw = lex.ToothName{Jaw: jaw}.Positions(), ""
		}
	case lex.Lesion:
		if label = evidence.LesionRelated; a.teeth == nil {
			// "The lesion measures 8 mm" only goes on about the last one.
			if p.measures == nil || len(r.last) == 0 || !lex.IsLesion(r.last[0].subject) && r.last[0].subject != evidence.LesionCloseToCanal || ts.Has(lex.SideWord, lex.Negation, tally) {
				return nil, errors.New("cannot tell what kind of lesion is meant")
			}
			return nil, nil
		}
	case lex.Atrophy:
		return atrophyOf(a, jaw)
	case evidence.AtrophySevere:
		if a.jaw != "" && a.polarity == lex.Positive {
			said, err := atrophyOf(a, a.jaw)
			return append(said, onEachSide(a, label)...), err
		}
	}
	if label == resolution && (a.polarity != lex.Positive || p.measures == nil) {
		return nil, errFigures
	}

	stated := 0
	if ts.Has(tally) {
		stated = int(ts.First(tally).Values[0])
	}
	isOfTooth := lex.As[evidence.Label](label).Kind() == evidence.ToothKind || label == lex.Present
	switch {
	case a.teeth != nil && ts.Has(undetermined), ts.Has(undetermined) && !isOfTooth:
		return nil, errAttachment
	case a.teeth != nil || isOfTooth && a.polarity == lex.Positive && !ts.Has(undetermined):
		if stated != 0 && stated != len(a.teeth) {
			r.totals = append(r.totals, &assertion{subject: label, count: stated, jaw: a.jaw, side: a.side})
		}
		if a.teeth == nil && (stated == 0 || p.measures != nil) {
			return nil, fmt.Errorf("does not say where: %s", r.topicOf(label))
		} else if a.teeth == nil {
			return nil, nil
		}
	case a.polarity != lex.Positive:
	case r.style.IsCountable(lex.As[evidence.Label](label)):
		isPlural := t.Name.Plural || ts.First(lex.ToothWord).Name.Plural
		if a.count = cmp.Or(stated, 1); a.side == lex.BothSides && stated == 2 {
			a.count = 1
		} else if isPlural && stated == 0 && a.side != lex.BothSides && !p.leans {
			return nil, errors.New("does not say how many")
		}
	}
	return onEachSide(a, label), nil
}

// topicOf names a subject in a message.
func (r *strictReader) topicOf(subject lex.Sense) string {
	if label, ok := subject.(evidence.Label); ok {
		return r.style.Topic(label)
	}
	return fmt.Sprint(subject)
}

func atrophyOf(a assertion, jaw lex.Jaw) ([]*assertion, error) {
	if jaw == "" {
		return nil, errors.New("does not say which jaw is atrophic")
	}
	var said []*assertion
	if a.jaw = lex.Maxilla; lex.Fits(jaw, a.jaw) {
		said = onEachSide(a, evidence.AtrophyMaxilla)
	}
	if a.jaw = lex.Mandible; lex.Fits(jaw, a.jaw) {
		said = append(said, onEachSide(a, evidence.AtrophyMandible)...)
	}
	return said, nil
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
