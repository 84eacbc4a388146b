package guard

import (
	"cmp"
	"errors"
	"fmt"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// appearances gives the label of a lesion that is named by how it looks. Those words say more than the label does.
var appearances = map[lex.Sense]evidence.Label{
	lex.ApicalLesion: evidence.LesionRelated, boneIsland: evidence.OsteoscleroticLesion,
}

// assert states one finding of a phrase, in the phrase's setting. It returns nothing for a word that
// only leads up to a measurement or a count.
func (r *strictReader) assert(p *phrase, a assertion, finding lex.Term) ([]*assertion, error) {
	ts := p.whole()
	a.subject, a.isNoun = finding.Sense, finding.Is(lex.Noun)
	isPositive := a.polarity == lex.Positive
	jaw := cmp.Or(a.jaw, r.jaw)
	if label, ok := appearances[finding.Sense]; ok {
		a.subject = label
		a.qualify(lex.As[lex.Cue](finding.Sense))
	}
	countsSeveral := ts.Has(tally) && statedCount(ts) != 1 && a.teeth == nil
	if countsSeveral && !r.style.IsCountable(a.label()) && a.subject != lex.Present {
		return nil, errors.New("counts what the record does not")
	}

	switch finding.Sense {
	case lex.Absence:
		a.subject = evidence.Missing
	case pathology:
		a.subject = evidence.SinusPathology
	case lex.Ridge:
		// A ridge with no teeth may only introduce figures, whose own phrases name the teeth.
		if a.teeth == nil && isPositive && r.hasFigures && !ts.Has(lex.SideWord, tally) {
			return nil, nil
		}
		if a.teeth == nil || !isPositive {
			return nil, errAttachment
		}
		a.subject, a.presumed = evidence.Missing, true
	case lex.Edentulous:
		namesWholeJaw := jaw != "" && a.side == ""
		if !isPositive || a.teeth == nil && !namesWholeJaw {
			return nil, errAttachment
		}
		a.subject = evidence.Missing
		if a.teeth == nil || adjectiveIsOfJaw(ts) {
			a.teeth, a.jaw = lex.ToothName{Jaw: jaw}.Positions(), ""
		}
	case lex.Lesion:
		if a.teeth == nil && r.measuresLastLesion(p) {
			return nil, nil
		}
		if a.teeth == nil {
			return nil, errors.New("cannot tell what kind of lesion is meant")
		}
		a.subject = evidence.LesionRelated
	case lex.Atrophy:
		return atrophyOf(a, jaw)
	case evidence.AtrophySevere:
		// "Severe mandibular atrophy" also states the mandible's atrophy.
		if a.jaw != "" && isPositive {
			said, err := atrophyOf(a, a.jaw)
			return append(said, onEachSide(a, a.subject)...), err
		}
	case resolution:
		if !isPositive || p.measures == nil {
			return nil, errFigures
		}
	}
	return r.count(p, a, finding)
}

// measuresLastLesion reports whether a phrase only gives a figure of the lesion in the phrase
// before, as "the lesion measures 8 mm" does.
func (r *strictReader) measuresLastLesion(p *phrase) bool {
	if p.measures == nil || len(r.last) == 0 || p.whole().Has(lex.SideWord, lex.Negation, tally) {
		return false
	}
	return lex.IsLesion(r.last[0].subject) || r.last[0].subject == evidence.LesionCloseToCanal
}

// statedCount returns the number in "two implants", or 0 if a phrase has none.
func statedCount(ts lex.Terms) int {
	if !ts.Has(tally) {
		return 0
	}
	return int(ts.First(tally).Values[0])
}

// count checks that a finding has its teeth or its number, and states it on each side.
func (r *strictReader) count(p *phrase, a assertion, finding lex.Term) ([]*assertion, error) {
	ts := p.whole()
	stated := statedCount(ts)
	isPositive := a.polarity == lex.Positive
	isOfTooth := a.label().Kind() == evidence.ToothKind || a.subject == lex.Present
	isUndetermined := ts.Has(undetermined)
	switch {
	case isUndetermined && (a.teeth != nil || !isOfTooth):
		// Only a tooth's finding with no tooth can have its "position undetermined".
		return nil, errAttachment
	case a.teeth != nil:
		r.noteTotal(a, stated)
	case isOfTooth && isPositive && !isUndetermined:
		if stated == 0 || p.measures != nil {
			return nil, fmt.Errorf("does not say where: %s", r.topicOf(a.subject))
		}
		// "There are four implants" is true if the section names four.
		r.noteTotal(a, stated)
		return nil, nil
	case isPositive && r.style.IsCountable(a.label()):
		isPlural := finding.Name.Plural || ts.First(lex.ToothWord).Name.Plural
		if isPlural && stated == 0 && a.side != lex.BothSides && !p.leans {
			return nil, errors.New("does not say how many")
		}
		a.count = cmp.Or(stated, 1)
		// "Two lesions, on both sides" is one on each.
		if a.side == lex.BothSides && stated == 2 {
			a.count = 1
		}
	}
	return onEachSide(a, a.subject), nil
}

// noteTotal keeps a count that its own phrase's teeth do not match, for [strictReader.finish] to check.
func (r *strictReader) noteTotal(a assertion, stated int) {
	if stated != 0 && stated != len(a.teeth) {
		r.totals = append(r.totals, &assertion{subject: a.subject, count: stated, jaw: a.jaw, side: a.side})
	}
}

// topicOf names a subject in a message.
func (r *strictReader) topicOf(subject lex.Sense) string {
	if label, ok := subject.(evidence.Label); ok {
		return r.style.Topic(label)
	}
	return fmt.Sprint(subject)
}

// atrophyOf states the atrophy of one jaw or of both.
func atrophyOf(a assertion, jaw lex.Jaw) ([]*assertion, error) {
	if jaw == "" {
		return nil, errors.New("does not say which jaw is atrophic")
	}
	var said []*assertion
	if lex.Fits(jaw, lex.Maxilla) {
		a.jaw = lex.Maxilla
		said = onEachSide(a, evidence.AtrophyMaxilla)
	}
	if lex.Fits(jaw, lex.Mandible) {
		a.jaw = lex.Mandible
		said = append(said, onEachSide(a, evidence.AtrophyMandible)...)
	}
	return said, nil
}
