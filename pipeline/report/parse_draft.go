package report

import (
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// isOurs reports whether a text starts as a rendered report does.
func isOurs(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, Report{}.Title()) || strings.HasPrefix(text, Report{Signed: true}.Title())
}

// parseDraft reads one of our own reports with the guard's grammar, which loses nothing. What a
// person has written into it, beyond that grammar, is read as any other report is.
func parseDraft(text string) Reading {
	reading, reasons := newReading(), reasonsIn(text)
	var shared []measure
	var foreign []Statement
	for n, part := range partsOf(text) {
		statements := statementsOf(text, part.passages, reasons, nil)
		assertions, _ := read(text, part.title, statements)
		for _, a := range assertions {
			if a.label == resolution {
				shared = a.measures
			}
			reading.take(a, statements[a.sentence].in(text), part.title == Impression)
		}
		p := parser{text: text, skipping: part.title == Notice}
		if part.title == Maxilla || part.title == Mandible {
			p.jaw = evidence.Label(part.title)
		}
		for i, s := range statements {
			if s.err != nil && (n > 0 || i > 0) {
				p.passage(passage{span: s.span})
			}
		}
		foreign, reading.Unparsed = append(foreign, p.statements...), append(reading.Unparsed, p.unparsed...)
	}
	for _, f := range reading.Findings {
		for _, m := range shared {
			if f.Measurements != nil {
				f.Measurements[string(m.name)] = m.values[0]
			}
		}
	}
	for _, s := range foreign {
		for _, item := range spelledOut(s) {
			reading.add(s.Polarity, item)
		}
	}
	for _, tooth := range evidence.Positions() {
		if position := reading.position(tooth); reading.Teeth[tooth].Span == "" || position.State == evidence.Present && reading.Teeth[tooth].State == evidence.Absent {
			reading.Teeth[tooth] = position
		}
	}
	return reading
}

var caveatSenses = map[evidence.Label]evidence.Caveat{
	"that the scan may be incomplete":           evidence.PossiblyIncomplete,
	"that the direction came from the settings": evidence.DirectionFromSettings,
}

// take adds an assertion to a reading. The impression only repeats what it can.
func (r *Reading) take(a *assertion, span string, repeats bool) {
	if caveat, ok := caveatSenses[a.label]; ok {
		r.Caveats = sorted(append(r.Caveats, caveat))
	}
	for i, tooth := range a.places() {
		switch {
		case a.label == present && a.polarity == Unknown:
			r.Teeth[tooth] = Position{evidence.NotAssessed, a.qualifier, span}
		case a.label == present:
			r.Teeth[tooth] = Position{State: evidence.Present, Span: span}
		case a.label == evidence.Missing && a.polarity == Positive && tooth != 0 && r.Teeth[tooth].Span == "":
			r.Teeth[tooth] = Position{State: evidence.Absent, Span: span}
		}
		if a.label.Kind() == 0 {
			continue
		}
		stated := Statement{Item{Label: a.label, Tooth: tooth, Side: a.side, Span: span}, a.polarity}
		if a.polarity == Unknown {
			stated.Reason = a.qualifier
		}
		for _, item := range spelledOut(stated) {
			for name, value := range a.valuesAt(i) {
				if item.Measurements == nil {
					item.Measurements = map[string]float64{}
				}
				item.Measurements[name] = value
			}
			items := r.items(a.polarity)
			known := slices.IndexFunc(*items, item.samePlace)
			switch {
			case known >= 0 && a.polarity == Positive && (repeats || (tooth != 0 && (a.presumed && (*items)[known].Measurements == nil || item.Measurements == nil))):
				r.add(a.polarity, item)
			default:
				*items = append(*items, slices.Repeat([]Item{item}, max(a.count, 1))...)
			}
		}
	}
}
