package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
)

var errSeveral = errors.New("cannot tell how two findings in one phrase relate")

// labels reads a phrase that states or denies findings.
func (r *strictReader) labels(p *phrase, a assertion) ([]*assertion, error) {
	ts := p.whole()
	roles := []role{noun, adjective, teeth, toothWord, sideWord, jawWord, structure, negation, tally, undetermined, limited, replacing}
	if ts.has(nearness) {
		roles = append(roles, nearness, canal, toward, respectively)
	}
	if err := r.uses(p, roles...); err != nil {
		return nil, err
	}
	if s := ts.first(structure).sense; s != "" && s != evidence.MaxillaNotIncluded &&
		(s != evidence.SinusesNotIncluded || !ts.means(pathology, evidence.SinusPathology)) || ts.means(pathology) && s != evidence.SinusesNotIncluded {
		return nil, errors.New("a finding is put in the wrong structure")
	}
	if ts.has(sideWord) && ts.means(pathology) && ts.first(structure).name.plural && a.side != both {
		return nil, errAttachment
	} else if ts.means(pathology) && ts.first(structure).name.plural {
		a.side = both
	}

	var said []*assertion
	named := ts.all(noun, adjective)
	// "Impacted tooth 48" is so whatever else is said or denied of it.
	if at := p.index(teeth); p.at(at-1).is(adjective) && (len(named) > 1 || ts.has(nearness)) && p.at(at-1).sense != absence {
		attribute := a
		attribute.polarity, attribute.label = polarityPositive, p.at(at-1).sense
		if attribute.label == edentulous {
			attribute.label = evidence.Missing
		}
		if p.termList[:at].has(negation) && !p.termList[:at].has(noun, canal) {
			return nil, errDenial
		}
		said, named = append(said, &attribute), filter(named, func(t term) bool { return t.span != p.at(at-1).span })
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
func (r *strictReader) relate(p *phrase, a *assertion, named termList) (termList, error) {
	ts := p.whole()
	missing := term{role: adjective, sense: evidence.Missing}
	isPositive := a.polarity == polarityPositive
	if ts.has(replacing) {
		// "The crown was replaced by an implant" is another matter.
		link, at := ts.first(replacing), ts.index(replacing)
		isOfWork := link.sense == "by" && (ts[:at].has(noun) || !p.has(teeth) && slices.ContainsFunc(r.last, func(a *assertion) bool { return a.isNoun }))
		if len(named) != 1 || !named.means(evidence.Implant, evidence.ProsthesisRelated) || !isPositive || isOfWork || link.sense == "" && ts.index(noun) > at {
			return nil, errSeveral
		}
		return termList{missing, named[0]}, nil
	}
	if ts.has(nearness) {
		return r.nearness(p, a, named)
	}
	switch {
	case len(named) == 0 && ts.first(toothWord).name.plural && !isPositive && a.teeth == nil && (p.hasVerb() || p.lead.is(with)):
		a.polarity = polarityPositive
		return termList{{role: adjective, sense: edentulous}}, nil
	case len(named) == 0 && (ts.first(teeth).located || !isPositive && !ts.means(present)):
		return nil, errors.New("cannot tell what is said to be there")
	case len(named) == 0 && !isPositive:
		a.polarity = polarityPositive
		return termList{missing}, nil
	case len(named) == 0:
		return termList{{role: adjective, sense: present}}, nil
	case len(named) == 1 && named[0].is(adjective) && named[0].sense == evidence.AtrophySevere:
		if len(r.last) != 1 || r.last[0].label != evidence.AtrophyMaxilla && r.last[0].label != evidence.AtrophyMandible || !isPositive {
			return nil, errAttachment
		}
		a.jaw = cmp.Or(a.jaw, r.last[0].jaw)
		return named, nil
	case len(named) == 1 && named[0].sense == implantCrown && isPositive:
		return termList{{role: noun, sense: evidence.Crown}, {role: noun, sense: evidence.Implant}}, nil
	case len(named) == 1:
		return named, nil
	case len(named) > 2 || !isPositive:
	case named[0].sense == evidence.AtrophySevere && named[1].sense == atrophy:
		return termList{{role: noun, sense: evidence.AtrophySevere}}, nil
	case named[0].sense == evidence.Crown && named[1].sense == evidence.Implant && (named[0].is(adjective) || ts.at(ts.index(noun)+1).is(preposition, copula)),
		named[0].sense == evidence.Implant && named[1].sense == evidence.Crown && named[1].is(adjective),
		named[0].sense == edentulous && ts.at(ts.index(adjective)+1).is(jawWord, structure) && named[1].is(noun),
		named[0].sense == evidence.Implant && named[1].sense == evidence.Crown && ts.means("has"),
		named.means(ridge) && named.means(edentulous, evidence.Implant):
		return named, nil
	}
	return nil, errSeveral
}

func (r *strictReader) nearness(p *phrase, a *assertion, named termList) (termList, error) {
	ts := p.whole()
	switch {
	case !ts.has(canal) || len(named) > 1 || len(named) == 1 && !named[0].isLesion():
		return nil, errSeveral
	case len(named) == 0 && a.teeth == nil && !ts.has(toothWord):
		return nil, errAttachment
	}
	if a.side == "" && a.teeth == nil && ts.first(canal).name.plural {
		a.side = both
	}
	if len(named) == 0 {
		return termList{{role: adjective, sense: evidence.ToothCloseToCanal}}, nil
	}
	near := term{role: adjective, sense: evidence.LesionCloseToCanal}
	if named[0].sense == lesion {
		return termList{near}, nil
	} else if a.polarity != polarityPositive {
		return nil, errDenial
	}
	return termList{named[0], near}, nil
}

// label gives one finding its label and number.
func (r *strictReader) label(p *phrase, a assertion, t term) ([]*assertion, error) {
	ts := p.whole()
	label, jaw := t.sense, cmp.Or(a.jaw, r.jaw)
	a.isNoun = t.is(noun)
	if ts.has(tally) && ts.first(tally).values[0] != 1 && a.teeth == nil && !r.style.IsCountable(label) && label != present {
		return nil, errors.New("counts what the record does not")
	}
	switch label {
	case absence:
		label = evidence.Missing
	case pathology:
		label = evidence.SinusPathology
	case ridge:
		if a.teeth == nil && a.polarity == polarityPositive && r.hasFigures && !ts.has(sideWord, tally) {
			return nil, nil
		}
		if label, a.presumed = evidence.Missing, true; a.teeth == nil || a.polarity != polarityPositive {
			return nil, errAttachment
		}
	case edentulous:
		if label = evidence.Missing; a.polarity != polarityPositive || a.teeth == nil && (jaw == "" || a.side != "") {
			return nil, errAttachment
		} else if a.teeth == nil || ts.at(ts.index(adjective)+1).is(jawWord, structure) {
			a.teeth, a.jaw = toothName{jaw: jaw}.positions(), ""
		}
	case lesion:
		if label = evidence.LesionRelated; a.teeth == nil {
			// "The lesion measures 8 mm" only goes on about the last one.
			if p.measures == nil || len(r.last) == 0 || !(term{role: noun, sense: r.last[0].label}).isLesion() && r.last[0].label != evidence.LesionCloseToCanal || ts.has(sideWord, negation, tally) {
				return nil, errors.New("cannot tell what kind of lesion is meant")
			}
			return nil, nil
		}
	case atrophy:
		return atrophyOf(a, jaw)
	case evidence.AtrophySevere:
		if a.jaw != "" && a.polarity == polarityPositive {
			said, err := atrophyOf(a, a.jaw)
			return append(said, onEachSide(a, label)...), err
		}
	}
	if label == resolution && (a.polarity != polarityPositive || p.measures == nil) {
		return nil, errFigures
	}

	stated := 0
	if ts.has(tally) {
		stated = int(ts.first(tally).values[0])
	}
	isOfTooth := label.Kind() == evidence.ToothKind || label == present
	switch {
	case a.teeth != nil && ts.has(undetermined), ts.has(undetermined) && !isOfTooth:
		return nil, errAttachment
	case a.teeth != nil || isOfTooth && a.polarity == polarityPositive && !ts.has(undetermined):
		if stated != 0 && stated != len(a.teeth) {
			r.totals = append(r.totals, &assertion{label: label, count: stated, jaw: a.jaw, side: a.side})
		}
		if a.teeth == nil && (stated == 0 || p.measures != nil) {
			return nil, fmt.Errorf("does not say where: %s", r.style.Topic(label))
		} else if a.teeth == nil {
			return nil, nil
		}
	case a.polarity != polarityPositive:
	case r.style.IsCountable(label):
		isPlural := t.name.plural || ts.first(toothWord).name.plural
		if a.count = cmp.Or(stated, 1); a.side == both && stated == 2 {
			a.count = 1
		} else if isPlural && stated == 0 && a.side != both && !p.leans {
			return nil, errors.New("does not say how many")
		}
	}
	return onEachSide(a, label), nil
}

func atrophyOf(a assertion, jaw evidence.Label) ([]*assertion, error) {
	if jaw == "" {
		return nil, errors.New("does not say which jaw is atrophic")
	}
	var said []*assertion
	if a.jaw = upperJaw; fits(jaw, a.jaw) {
		said = onEachSide(a, evidence.AtrophyMaxilla)
	}
	if a.jaw = lowerJaw; fits(jaw, a.jaw) {
		said = append(said, onEachSide(a, evidence.AtrophyMandible)...)
	}
	return said, nil
}

// measure gives a phrase's figures to the findings that it states, or else to those that it goes on about.
func (r *strictReader) measure(p *phrase, setting assertion, said []*assertion) error {
	var names []evidence.Label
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
		if m.name == "" || p.has(canal) && said == nil && m.name != evidence.DistanceMM && len(p.measures) == 1 {
			return errFigures
		}
		hosts, err := r.hosts(p, m, setting, said)
		if err != nil {
			return err
		}
		for _, host := range hosts {
			if host.polarity != polarityPositive || len(m.values) > 1 && len(m.values) != len(host.teeth) {
				return errFigures
			}
			if m.jaw != "" && slices.ContainsFunc(host.places(), func(tooth evidence.FDI) bool {
				return cmp.Or(host.jaw, r.home(host.label, tooth)) != m.jaw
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
	isPaired := p.has(nearness) && len(setting.teeth) == 2 || slices.ContainsFunc(p.measures, func(m measure) bool { return len(m.values) > 1 || m.listed })
	if p.has(respectively) && !isPaired {
		return errors.New(`cannot tell what "respectively" pairs`)
	}
	return nil
}

// unnamed names a bare figure: as in the phrase before ("and 6 mm at 27"), or by the one measurement that its finding has.
func (r *strictReader) unnamed(p *phrase, i int, said []*assertion) evidence.Label {
	if p.has(teeth) && !p.has(predicates...) && len(r.named) == len(p.measures) && r.named[i] != evidence.AngleDeg {
		return r.named[i]
	}
	if len(said) == 0 && !p.has(teeth) {
		said = r.last
	}
	for _, name := range []evidence.Label{evidence.SizeMM, evidence.SpanMM, evidence.DistanceMM} {
		if len(said) == 1 && len(p.measures) == 1 && slices.Contains(owners[name], said[0].label) && said[0].label != evidence.Implant {
			return name
		}
	}
	return ""
}

// hosts finds the findings of which a measure is said.
func (r *strictReader) hosts(p *phrase, m measure, setting assertion, said []*assertion) ([]*assertion, error) {
	owns := func(a *assertion) bool { return slices.Contains(owners[m.name], a.label) }
	said = filter(said, func(a *assertion) bool { return setting.teeth == nil || slices.Equal(a.teeth, setting.teeth) })
	nearest := said
	if len(said) == 0 && setting.teeth == nil {
		if nearest = r.last; len(nearest) == 0 || nearest[0].sentence < r.sentence-1 {
			return nil, errFigures
		}
		if setting.side != "" && cmp.Or(evidence.Side(commonOf(nearest[0].teeth, sideOf)), nearest[0].side, both) != setting.side {
			return nil, errors.New("a figure is put on the wrong side")
		}
		// A sentence of its own can only go on about one thing.
		if slices.ContainsFunc(r.assertions, func(a *assertion) bool {
			return nearest[0].sentence < r.sentence && a.sentence == nearest[0].sentence && !slices.Equal(a.teeth, nearest[0].teeth)
		}) {
			return nil, errAttachment
		}
	}
	if own := filter(nearest, owns); len(own) > 0 {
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
		if !m.apart || m.name != evidence.DistanceMM || !p.has(canal) || last.isNoun || last.teeth == nil {
			return nearest[len(nearest)-1:], nil
		}
		setting.teeth = last.teeth
	}

	// "The bone at 17 is 5 mm high" presumes the gap; "48 lies 1 mm from the canal" says that it is close.
	host := setting
	host.presumed, host.side = true, ""
	if len(owners[m.name]) == 0 {
		return nil, errFigures
	}
	// "The implant at 33 is 8 mm long, and that at 43 is 9 mm long" states the second too.
	if host.label = owners[m.name][0]; host.label == evidence.Implant && p.has(pronoun, tally) {
		host.presumed = len(r.last) == 0 || r.last[0].label != host.label || r.last[0].presumed
	}
	if m.name == evidence.DistanceMM {
		host.presumed = !p.has(canal) && (!m.apart || !p.has(sideWord))
		if slices.ContainsFunc(r.assertions, func(a *assertion) bool { return a.label == evidence.Implant && slices.Contains(a.teeth, host.teeth[0]) }) {
			host.label, host.presumed = evidence.Implant, true
		}
	}
	r.assertions, r.last = append(r.assertions, &host), []*assertion{&host}
	return r.last, nil
}
