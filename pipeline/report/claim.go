package report

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A claim is what one sentence says: a label, at some teeth or on a side, with one set of measurements and details.
type claim struct {
	label    evidence.Label
	teeth    []evidence.FDI
	side     evidence.Side // empty where the teeth say it
	seen     appearance    // set if the lesion is worded by its appearance
	measured string
	count    int
	findings []string
}

func claimOf(f evidence.Finding) claim {
	c := claim{
		label: spokenLabel(f.Label), side: f.Laterality(), seen: appearanceOf(f), measured: particulars(f), count: 1,
	}
	if f.ID != "" {
		c.findings = []string{f.ID}
	}
	if position := f.Position(); position.Valid() {
		c.teeth = []evidence.FDI{position}
		if c.label.Kind() != evidence.RelationKind {
			c.side = ""
		}
	}
	return c
}

// spokenLabel lets a third molar's nearness to the canal be worded like any other tooth's.
func spokenLabel(label evidence.Label) evidence.Label {
	if label.Tooth() != 0 {
		return evidence.ToothCloseToCanal
	}
	return label
}

// merge joins the findings that can share a sentence, in the order of their labels and places.
func merge(findings []evidence.Finding) []claim {
	labels := evidence.Labels()
	single := make([]claim, len(findings))
	for i, f := range findings {
		single[i] = claimOf(f)
	}
	slices.SortStableFunc(single, func(a, b claim) int {
		return cmp.Or(
			cmp.Compare(slices.Index(labels, a.label), slices.Index(labels, b.label)),
			cmp.Compare(len(b.teeth), len(a.teeth)),
			slices.Compare(a.teeth, b.teeth),
			cmp.Compare(b.side, a.side),
		)
	})
	var merged []claim
	for _, c := range single {
		i := slices.IndexFunc(merged, func(m claim) bool { return m.absorbs(c) })
		if i < 0 {
			merged = append(merged, c)
			continue
		}
		merged[i].teeth = slices.Compact(append(merged[i].teeth, c.teeth...))
		merged[i].findings = append(merged[i].findings, c.findings...)
		merged[i].count++
	}
	return merged
}

func (c claim) absorbs(other claim) bool {
	if c.label != other.label {
		return false
	}
	if c.label == evidence.ToothCloseToCanal && other.teeth == nil {
		// That some tooth is close to the canal adds nothing once the tooth is named.
		return (other.side == "" || other.side == c.side) && (other.measured == "" || other.measured == c.measured)
	}
	return c.side == other.side && c.seen == other.seen && c.measured == other.measured &&
		(c.teeth == nil) == (other.teeth == nil)
}

func sentences(claims []claim) []Sentence {
	said := make([]Sentence, len(claims))
	for i, c := range claims {
		said[i] = c.sentence()
	}
	return said
}

func (c claim) sentence() Sentence {
	text := c.statement() + lex.Pick(c.seen != appearance{}, toBeChecked, "")
	if c.measured != "" {
		text += " (" + c.measured + ")"
	}
	return Sentence{Text: capital(text) + ".", Findings: c.findings, Teeth: lex.Sorted(c.teeth)}
}

func (c claim) statement() string {
	words, several := c.label.Info(), len(c.teeth) > 1
	switch c.label {
	case evidence.MaxillaPartiallyIncluded:
		return "the maxilla is only partly included in the scan" + c.place()
	case evidence.MaxillaNotIncluded:
		return "the maxilla is not included in the scan" + c.place()
	case evidence.SinusesNotIncluded, evidence.CondylesNotIncluded:
		return c.paired() + " not included in the scan"
	case evidence.ToothCloseToCanal:
		return cmp.Or(namedTeeth(c.teeth), "a tooth") + lex.Pick(several, " lie", " lies") + " close to " + c.canal()
	case evidence.LesionCloseToCanal:
		return "a lesion" + inPositions(c.teeth) + " lies close to " + c.canal()
	case evidence.LeftCanalLingual, evidence.LeftCanalBuccal, evidence.RightCanalLingual, evidence.RightCanalBuccal:
		return c.canal() + " runs a predominantly " + words.One + " course"
	}

	if c.seen != (appearance{}) {
		words.One, words.Many = c.seen.one, c.seen.many
	}
	if c.teeth != nil {
		if words.Is != "" {
			return namedTeeth(c.teeth) + " " + lex.Pick(several, words.Are, words.Is)
		}
		return lex.Pick(several && words.Many != "", words.Many, words.One) + c.place()
	}
	several = c.count > 1 && words.Many != ""
	text := lex.Pick(several, number(c.count)+" "+words.Many, words.One) + c.place()
	if c.label.Kind() == evidence.ToothKind {
		text += lex.Pick(several, ", positions undetermined", ", position undetermined")
	}
	return text
}

// denial is the claim's own negative sentence, or "" where "No evidence of" its topic will do.
func (c claim) denial() string {
	switch c.label {
	case evidence.MaxillaPartiallyIncluded:
		return "the maxilla is not cut by the edge of the scan" + c.place()
	case evidence.MaxillaNotIncluded:
		return "the maxilla is at least partly included in the scan" + c.place()
	case evidence.SinusesNotIncluded, evidence.CondylesNotIncluded:
		return c.paired() + " at least partly included in the scan"
	case evidence.ToothCloseToCanal:
		if c.teeth == nil {
			return "no tooth lies close to " + c.canal()
		}
		return namedTeeth(c.teeth) + lex.Pick(len(c.teeth) > 1, " do", " does") + " not lie close to " + c.canal()
	case evidence.LesionCloseToCanal:
		return "no lesion" + inPositions(c.teeth) + " lies close to " + c.canal()
	case evidence.LeftCanalLingual, evidence.LeftCanalBuccal, evidence.RightCanalLingual, evidence.RightCanalBuccal:
		return c.canal() + " does not run a predominantly " + c.label.Info().One + " course"
	}
	return ""
}

func (c claim) place() string {
	if c.teeth == nil && c.side != "" {
		return " on the " + string(c.side)
	}
	return inPositions(c.teeth)
}

func (c claim) canal() string { return lex.OneLine("the " + string(c.side) + " mandibular canal") }

// paired names one or both of a pair of structures, with its verb.
func (c claim) paired() string {
	words := c.label.Info()
	if c.side == "" {
		return "the " + words.Many + " are"
	}
	return "the " + string(c.side) + " " + words.One + " is"
}
