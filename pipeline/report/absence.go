package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// denials states the negatives that belong in a section.
func denials(record evidence.Record, title string) []Sentence {
	var denied []evidence.Finding
	for _, n := range record.Negatives {
		f := evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}
		if sectionOf(f) == title && !deniedByRival(record, n.Label) {
			denied = append(denied, f)
		}
	}

	var said []Sentence
	if rest, ok := without(denied, evidence.MaxillaPartiallyIncluded, evidence.MaxillaNotIncluded); ok {
		said, denied = plain("The maxilla is included in the scan."), rest
	}
	var everywhere []string
	for _, f := range mergeApart(denied) {
		switch topic := f.label.Info().Topic; {
		case f.denial() != "":
			said = append(said, Sentence{
				Text: capital(f.denial()) + lex.Pick(isPartlyOpen(record, f), whereAssessed, "") + ".", Teeth: f.teeth,
			})
		case f.place() != "" || isPartlyOpen(record, f):
			text := "No evidence of " + topic + f.place() + lex.Pick(isPartlyOpen(record, f), whereAssessed, "") + "."
			said = append(said, Sentence{Text: text, Teeth: f.teeth})
		default:
			everywhere = append(everywhere, topic)
		}
	}
	if everywhere != nil {
		said = append(said, plain("No evidence of "+list(everywhere, "or")+".")...)
	}
	return said
}

const whereAssessed = " where assessed"

// isPartlyOpen reports whether a denial that names no tooth would take in a tooth that was not assessed for its label.
func isPartlyOpen(record evidence.Record, denial claim) bool {
	return denial.teeth == nil && slices.ContainsFunc(record.NotAssessed, func(u evidence.Unassessed) bool {
		open := claimOf(evidence.Finding{Label: u.Label, Tooth: u.Tooth})
		return open.label == denial.label && open.teeth != nil && (denial.side == "" || denial.side == open.teeth[0].Side())
	})
}

// mergeApart merges the subjects that name a tooth, and separately those that do not. A negative
// with no tooth covers every tooth, so one with a tooth must not absorb it.
func mergeApart(subjects []evidence.Finding) []claim {
	claims := merge(lex.Filter(subjects, func(f evidence.Finding) bool { return f.Position().Valid() }))
	for _, side := range []evidence.Side{evidence.Right, evidence.Left, ""} {
		claims = append(claims, merge(lex.Filter(subjects, func(f evidence.Finding) bool {
			return !f.Position().Valid() && f.Laterality() == side
		}))...)
	}
	return claims
}

func deniedByRival(record evidence.Record, label evidence.Label) bool {
	return label.Rival() != "" && slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool {
		return f.Label == label.Rival()
	})
}

// without takes the labels out of subjects, if each is there with no place beyond its own.
func without(subjects []evidence.Finding, labels ...evidence.Label) ([]evidence.Finding, bool) {
	for _, label := range labels {
		rest := lex.Filter(subjects, func(f evidence.Finding) bool {
			return f.Label != label || f.Position() != label.Tooth() || f.Laterality() != label.Side()
		})
		if len(rest) == len(subjects) {
			return nil, false
		}
		subjects = rest
	}
	return subjects, true
}

// limitations names all that is unknown, a sentence for each reason.
func limitations(record evidence.Record) []Sentence {
	const noReason = "no reason recorded"
	teeth := map[string][]evidence.FDI{}
	for _, position := range evidence.Positions() {
		if tooth := record.Teeth[position]; tooth.State != evidence.Present && tooth.State != evidence.Absent {
			reason := cmp.Or(lex.OneLine(tooth.Reason), noReason)
			teeth[reason] = append(teeth[reason], position)
		}
	}
	subjects := map[string][]evidence.Finding{}
	for _, u := range record.NotAssessed {
		reason := cmp.Or(lex.OneLine(u.Reason), noReason)
		subjects[reason] = append(subjects[reason], evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side})
	}
	withheld := map[string][]withholding{}
	for _, f := range record.Findings {
		for name, reason := range f.Withheld {
			reason = cmp.Or(lex.OneLine(reason), noReason)
			withheld[reason] = append(withheld[reason], withholding{
				name, evidence.Finding{Tooth: f.Position(), Side: f.Laterality()},
			})
		}
	}

	reasons := slices.Sorted(maps.Keys(teeth))
	others := lex.Sorted(slices.AppendSeq(slices.Collect(maps.Keys(subjects)), maps.Keys(withheld)))
	reasons = append(reasons, lex.Filter(others, func(r string) bool { return teeth[r] == nil })...)
	var said []Sentence
	for _, reason := range reasons {
		items := slices.Concat(namedArches(teeth[reason]), withheldTopics(withheld[reason]), topics(subjects[reason]))
		named := teeth[reason]
		for _, f := range subjects[reason] {
			named = append(named, claimOf(f).teeth...)
		}
		for _, w := range withheld[reason] {
			named = append(named, claimOf(w.place).teeth...)
		}
		said = append(said, Sentence{
			Text: "Not assessed (" + reason + "): " + strings.Join(items, "; ") + ".", Teeth: lex.Sorted(named),
		})
	}
	return append(said,
		plain("Never examined: the temporomandibular joints, the airway, the skull base and the cervical spine.")...)
}

// namedArches is namedTeeth with a whole arch in one phrase.
func namedArches(teeth []evidence.FDI) []string {
	var items []string
	for _, a := range []arch{upper, lower} {
		rest := lex.Filter(teeth, func(p evidence.FDI) bool { return !slices.Contains(a.positions, p) })
		if len(teeth)-len(rest) == len(a.positions) {
			items, teeth = append(items, "all "+a.teeth), rest
		}
	}
	if len(teeth) > 0 {
		items = append(items, namedTeeth(teeth))
	}
	return items
}

func topics(subjects []evidence.Finding) []string {
	var items, families []string
	for _, umbrella := range umbrellas {
		if rest, ok := without(subjects, umbrella.labels...); ok {
			families, subjects = append(families, umbrella.topic), rest
		}
	}
	for _, label := range labelsOf(subjects) {
		ofLabel := lex.Filter(subjects, func(f evidence.Finding) bool { return f.Label == label })
		items = append(items, atPlaces(label.Info().Topic, ofLabel)...)
	}
	return append(items, families...)
}

// A withholding is a measurement that was not given, at a place. The place has no label.
type withholding struct {
	name  string
	place evidence.Finding
}

func withheldTopics(withheld []withholding) []string {
	places := map[string][]evidence.Finding{}
	for _, w := range withheld {
		places[w.name] = append(places[w.name], w.place)
	}
	var items []string
	for _, name := range slices.Sorted(maps.Keys(places)) {
		items = append(items, atPlaces(measurementTopic(name), places[name])...)
	}
	return items
}

// atPlaces names a topic at the places of some subjects, which share one label or have none.
func atPlaces(topic string, subjects []evidence.Finding) []string {
	topicHasPlace := subjects[0].Label.Side() != ""
	var items []string
	for _, c := range mergeApart(subjects) {
		item := topic + lex.Pick(topicHasPlace, "", c.place())
		if i := slices.Index(items, topic+" on the right"); i >= 0 && item == topic+" on the left" {
			items[i] = topic + " on both sides"
		} else {
			items = append(items, item)
		}
	}
	return items
}

// labelsOf lists the subjects' labels once each, in the paper's order.
func labelsOf(subjects []evidence.Finding) []evidence.Label {
	order := evidence.Labels()
	var labels []evidence.Label
	for _, f := range subjects {
		labels = append(labels, f.Label)
	}
	slices.SortFunc(labels, func(a, b evidence.Label) int {
		return cmp.Or(cmp.Compare(slices.Index(order, a), slices.Index(order, b)), cmp.Compare(a, b))
	})
	return slices.Compact(labels)
}
