package report

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/guard"
	"dentinel/pipeline/report/internal/parse"
)

// Parse reads what a written report states. It passes over words that it does not know, so unlike
// Check it may misread; text from which it takes nothing is listed as unparsed.
func Parse(text string) Reading {
	if isOurs(text) {
		spelled, written := spellTables(withoutHeading(text))
		spelled = modelOmissions.ReplaceAllStringFunc(spelled, func(line string) string {
			sentence := "Not assessed (" + evidence.SwitchedOff + "): " + modelOmissions.FindStringSubmatch(line)[1] + "."
			written[sentence] = line
			return sentence
		})
		reading := parseDraft(spelled)
		for _, items := range [][]Item{reading.Findings, reading.NotAssessed} {
			for i, item := range items {
				items[i].Span = cmp.Or(written[item.Span], item.Span)
			}
		}
		return reading
	}
	parsed, unparsed := parse.Text(text)
	return Assemble(statementsFrom(parsed), unparsed)
}

// modelOmissions finds the sentence of modelLimits, which the guard's grammar reads only as a limitation with a reason.
var modelOmissions = regexp.MustCompile(modelOmits + "(.+), and " + regexp.QuoteMeta(rulesOut))

// Names reports whether some words can mean a tooth: by its number, a range, a quadrant or a name.
func Names(text string, tooth evidence.FDI) bool { return parse.Names(text, tooth) }

func statementsFrom(parsed []parse.Statement) []Statement {
	statements := make([]Statement, len(parsed))
	for i, s := range parsed {
		statements[i] = Statement{Item(s.Item), Polarity(s.Polarity)}
	}
	return statements
}

// isOurs reports whether a text starts as a rendered report does.
func isOurs(text string) bool {
	text = strings.TrimSpace(text)
	return strings.HasPrefix(text, Report{}.Title()) || strings.HasPrefix(text, Report{Signed: true}.Title())
}

// parseDraft reads one of our own reports with the guard's grammar, which loses nothing. What a
// person has written into it, beyond that grammar, is read as any other report is.
func parseDraft(text string) Reading {
	reading, contents := newReading(), style.Contents(text)
	reading.Caveats = contents.Caveats
	var foreign []parse.Statement
	for _, part := range contents.Parts {
		if part.Title == Amendment { // It also quotes what no longer holds.
			continue
		}
		for _, c := range part.Claims {
			reading.take(c, part.Title == Impression)
		}
		parsed, unparsed := parse.Sentences(text, part.Unread, part.Title, part.Title == Notice)
		foreign, reading.Unparsed = append(foreign, parsed...), append(reading.Unparsed, unparsed...)
	}
	for _, f := range reading.Findings {
		if f.Measurements != nil {
			maps.Copy(f.Measurements, contents.Shared)
		}
	}
	for _, s := range statementsFrom(foreign) {
		for _, item := range spelledOut(s) {
			reading.add(s.Polarity, item)
		}
	}
	for _, tooth := range evidence.Positions() {
		if position := reading.position(tooth); reading.Teeth[tooth].Span == "" ||
			position.State == evidence.Present && reading.Teeth[tooth].State == evidence.Absent {
			reading.Teeth[tooth] = position
		}
	}
	return reading
}

// take adds a claim to a reading. In the impression, a claim repeats a finding that is already listed.
func (r *Reading) take(c guard.Claim, inImpression bool) {
	polarity := Polarity(c.Polarity)
	switch {
	case c.Label == "" && polarity == Unknown:
		r.Teeth[c.Tooth] = Position{evidence.NotAssessed, c.Reason, c.Sentence}
		return
	case c.Label == "":
		r.Teeth[c.Tooth] = Position{State: evidence.Present, Span: c.Sentence}
		return
	case c.Label == evidence.Missing && polarity == Positive && c.Tooth != 0 && r.Teeth[c.Tooth].Span == "":
		r.Teeth[c.Tooth] = Position{State: evidence.Absent, Span: c.Sentence}
	}
	stated := Item{Label: c.Label, Tooth: c.Tooth, Side: c.Side, Reason: c.Reason, Span: c.Sentence}
	for _, item := range spelledOut(Statement{stated, polarity}) {
		item.Measurements, item.Details = maps.Clone(c.Measurements), maps.Clone(c.Details)
		items := r.items(polarity)
		known := slices.IndexFunc(*items, item.samePlace)
		isBare := item.Measurements == nil && item.Details == nil
		switch awaiting := slices.IndexFunc(*items, item.completes); {
		case c.Presumed && awaiting >= 0:
			maps.Copy((*items)[awaiting].Measurements, item.Measurements)
		case known >= 0 && polarity == Positive &&
			(inImpression || (c.Tooth != 0 && (c.Presumed && (*items)[known].Measurements == nil || isBare))):
			r.add(polarity, item)
		default:
			*items = append(*items, slices.Repeat([]Item{item}, max(c.Count, 1))...)
		}
	}
}

// completes reports whether an item gives the figure of another, which so far has only its resolution.
func (i Item) completes(other Item) bool {
	_, hasResolution := other.Measurements[evidence.ResolutionMM]
	return i.samePlace(other) && hasResolution && len(other.Measurements) == 1
}
