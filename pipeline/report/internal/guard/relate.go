package guard

import (
	"cmp"
	"errors"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

var errSeveral = errors.New("cannot tell how two findings in one phrase relate")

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
