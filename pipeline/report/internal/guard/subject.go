package guard

import (
	"cmp"
	"errors"
	"fmt"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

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
