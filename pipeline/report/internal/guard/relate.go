package guard

import (
	"cmp"
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

var errSeveral = errors.New("cannot tell how two findings in one phrase relate")

// noun and adjective make terms for findings that a phrase implies.
func noun(sense lex.Sense) lex.Term      { return lex.Term{Role: lex.Noun, Sense: sense} }
func adjective(sense lex.Sense) lex.Term { return lex.Term{Role: lex.Adjective, Sense: sense} }

// relate returns the findings that a phrase states, given the words in it that name one.
// It may complete the setting, or turn its denial into a finding.
func (r *strictReader) relate(p *phrase, setting *assertion, named lex.Terms) (lex.Terms, error) {
	switch ts := p.whole(); {
	case ts.Has(replacing):
		return r.replacement(p, setting, named)
	case ts.Has(lex.Nearness):
		return nearness(ts, setting, named)
	case len(named) == 0:
		return stateOfTeeth(p, setting)
	case len(named) == 1:
		return r.single(setting, named[0])
	case len(named) == 2 && setting.polarity == lex.Positive:
		return pair(ts, named)
	}
	return nil, errSeveral
}

// replacement reads "tooth 36 is replaced by an implant" as a missing tooth and an implant.
func (r *strictReader) replacement(p *phrase, setting *assertion, named lex.Terms) (lex.Terms, error) {
	namesProsthesis := len(named) == 1 && named.Means(evidence.Implant, evidence.ProsthesisRelated)
	if !namesProsthesis || setting.polarity != lex.Positive || !r.replacesTooth(p) {
		return nil, errSeveral
	}
	return lex.Terms{adjective(evidence.Missing), named[0]}, nil
}

// replacesTooth reports whether what a phrase calls replaced is a tooth. In "the crown was replaced
// by an implant" and "36 replaces an implant" it is not.
func (r *strictReader) replacesTooth(p *phrase) bool {
	ts := p.whole()
	verbAt := ts.Index(replacing)
	if isActive := ts[verbAt].Sense != wordBy; isActive {
		return ts.Index(lex.Noun) < verbAt
	}
	// "There is a crown at 36, replaced by an implant."
	continuesNoun := !p.Has(lex.Teeth) && slices.ContainsFunc(r.last, func(a *assertion) bool { return a.isNoun })
	return !ts[:verbAt].Has(lex.Noun) && !continuesNoun
}

// nearness reads a phrase that puts teeth or a lesion close to the canal.
func nearness(ts lex.Terms, setting *assertion, named lex.Terms) (lex.Terms, error) {
	namesNone := len(named) == 0
	namesLesion := len(named) == 1 && named[0].IsLesion()
	switch {
	case !ts.Has(lex.Canal), !namesNone && !namesLesion:
		return nil, errSeveral
	case namesNone && setting.teeth == nil && !ts.Has(lex.ToothWord):
		return nil, errAttachment
	}
	// "No tooth is close to the canals."
	if setting.side == "" && setting.teeth == nil && ts.First(lex.Canal).Name.Plural {
		setting.side = lex.BothSides
	}
	switch {
	case namesNone:
		return lex.Terms{adjective(evidence.ToothCloseToCanal)}, nil
	case named[0].Sense == lex.Lesion:
		return lex.Terms{adjective(evidence.LesionCloseToCanal)}, nil
	case setting.polarity != lex.Positive:
		// "No osteolytic lesion is close to the canal" leaves open whether there is one.
		return nil, errDenial
	}
	return lex.Terms{named[0], adjective(evidence.LesionCloseToCanal)}, nil
}

// stateOfTeeth reads a phrase that names no finding, and so says only whether teeth are there.
func stateOfTeeth(p *phrase, setting *assertion) (lex.Terms, error) {
	ts := p.whole()
	isDenied := setting.polarity != lex.Positive
	isOfAllTeeth := ts.First(lex.ToothWord).Name.Plural && setting.teeth == nil
	switch {
	case isDenied && isOfAllTeeth && (p.hasVerb() || p.lead.Is(lex.With)):
		// "The mandible has no teeth."
		setting.polarity = lex.Positive
		return lex.Terms{adjective(lex.Edentulous)}, nil
	case ts.First(lex.Teeth).Located, isDenied && !ts.Means(lex.Present):
		// "It is seen at 36" names no subject, and "36 is not seen" need not mean that it is missing.
		return nil, errors.New("cannot tell what is said to be there")
	case isDenied:
		// "Tooth 36 is not present."
		setting.polarity = lex.Positive
		return lex.Terms{adjective(evidence.Missing)}, nil
	}
	return lex.Terms{adjective(lex.Present)}, nil
}

// single reads a phrase in which one word names a finding.
func (r *strictReader) single(setting *assertion, finding lex.Term) (lex.Terms, error) {
	isPositive := setting.polarity == lex.Positive
	switch {
	case finding.Is(lex.Adjective) && finding.Sense == evidence.AtrophySevere:
		// "Mandibular atrophy, which is severe."
		if !isPositive || !r.lastWasAtrophy() {
			return nil, errAttachment
		}
		setting.jaw = cmp.Or(setting.jaw, r.last[0].jaw)
	case finding.Sense == lex.ImplantCrown && isPositive:
		// "An implant-supported crown."
		return lex.Terms{noun(evidence.Crown), noun(evidence.Implant)}, nil
	}
	return lex.Terms{finding}, nil
}

// lastWasAtrophy reports whether the last phrase spoke only of the atrophy of one jaw.
func (r *strictReader) lastWasAtrophy() bool {
	return len(r.last) == 1 &&
		(r.last[0].subject == evidence.AtrophyMaxilla || r.last[0].subject == evidence.AtrophyMandible)
}

// pair reads a phrase in which two words name findings. Only a few pairs have one clear meaning.
func pair(ts, named lex.Terms) (lex.Terms, error) {
	first, second := named[0], named[1]
	// "An edentulous mandible bears implants at 33 and 43."
	isInToothlessJaw := first.Sense == lex.Edentulous && adjectiveIsOfJaw(ts) && second.Is(lex.Noun)
	// "The ridge at 36 is edentulous", and "an implant in the gap at 36".
	isOfGap := named.Means(lex.Ridge) && named.Means(lex.Edentulous, evidence.Implant)
	switch {
	case first.Sense == evidence.AtrophySevere && second.Sense == lex.Atrophy:
		// "Severe mandibular atrophy."
		return lex.Terms{noun(evidence.AtrophySevere)}, nil
	case isCrownOnImplant(ts, first, second), isInToothlessJaw, isOfGap:
		return named, nil
	}
	return nil, errSeveral
}

// isCrownOnImplant reports whether two findings are a crown and the implant that carries it.
func isCrownOnImplant(ts lex.Terms, first, second lex.Term) bool {
	switch {
	case first.Sense == evidence.Crown && second.Sense == evidence.Implant:
		// "A crowned implant", and "a crown on an implant".
		return first.Is(lex.Adjective) || ts.At(ts.Index(lex.Noun)+1).Is(lex.Preposition, copula)
	case first.Sense == evidence.Implant && second.Sense == evidence.Crown:
		// "The implant is crowned", and "the implant carries a crown".
		return second.Is(lex.Adjective) || ts.Means(wordHas)
	}
	return false
}

// adjectiveIsOfJaw reports whether a jaw follows a phrase's first adjective, as in "the edentulous mandible".
func adjectiveIsOfJaw(ts lex.Terms) bool {
	return ts.At(ts.Index(lex.Adjective)+1).Is(lex.JawWord, lex.Structure)
}
