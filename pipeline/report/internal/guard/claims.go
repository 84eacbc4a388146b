package guard

import (
	"maps"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A Contents is what the guard's grammar reads in one of Dentinel's own reports.
type Contents struct {
	Parts   []Part
	Caveats []evidence.Caveat
	// Shared holds the resolution, if the report gives one for all its measurements.
	Shared map[string]float64
}

// A Part is what stands under one heading.
type Part struct {
	Title  string
	Claims []Claim
	// Unread lists the sentences that the grammar does not cover.
	Unread []lex.Span
}

// A Claim is what a sentence says of one label at one place, or of one tooth's presence.
type Claim struct {
	Polarity     lex.Polarity
	Label        evidence.Label // empty if the claim is of the tooth's presence
	Tooth        evidence.FDI
	Side         evidence.Side
	Count        int // of findings with no tooth
	Measurements map[string]float64
	Details      map[string]string
	Reason       string // why it was not assessed
	// Presumed marks a finding that is only referred to, as the gap is in "the ridge at 36 is 5 mm high".
	Presumed bool
	Sentence string
}

// Contents reads one of Dentinel's own reports, whose first sentence is its title.
func (style *Style) Contents(text string) Contents {
	var contents Contents
	reasons := reasonsIn(text)
	for n, p := range style.partsOf(text) {
		part := Part{Title: p.title}
		statements := statementsOf(text, p.passages, reasons, nil)
		// A wrong count in a person's own words must not lose the part's findings.
		assertions, _ := style.read(text, p.title, statements)
		for _, a := range assertions {
			switch caveat, isCaveat := caveatSenses[a.subject]; {
			case isCaveat:
				contents.Caveats = lex.Sorted(append(contents.Caveats, caveat))
			case a.subject == resolution:
				contents.Shared = maps.Collect(a.valuesAt(0))
			case a.subject == lex.Present || a.label() != "":
				part.Claims = append(part.Claims, a.claims(statements[a.sentence].In(text))...)
			}
		}
		for i, s := range statements {
			if isTitle := n == 0 && i == 0; s.err != nil && !isTitle {
				part.Unread = append(part.Unread, s.Span)
			}
		}
		contents.Parts = append(contents.Parts, part)
	}
	return contents
}

func (a *assertion) claims(sentence string) []Claim {
	var all []Claim
	for i, tooth := range a.places() {
		c := Claim{
			Polarity: a.polarity, Label: a.label(), Tooth: tooth, Side: evidence.Side(a.side),
			Count: a.count, Presumed: a.presumed, Sentence: sentence,
		}
		if a.polarity == lex.Unknown {
			c.Reason = a.qualifier
		}
		if len(a.measures) > 0 {
			c.Measurements = maps.Collect(a.valuesAt(i))
		}
		if a.details != nil {
			c.Details = map[string]string{}
		}
		for _, d := range a.details {
			c.Details[d.name] = d.value
		}
		all = append(all, c)
	}
	return all
}

var caveatSenses = map[lex.Sense]evidence.Caveat{
	mayBeIncomplete:       evidence.PossiblyIncomplete,
	directionFromSettings: evidence.DirectionFromSettings,
	axesFromSettings:      evidence.AxesFromSettings,
}
