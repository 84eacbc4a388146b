package report

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// limitations says what is unknown. The brief form keeps to what is particular to the scan, and sums up the rest.
func limitations(record evidence.Record, form form) []Sentence {
	var unread []string
	for _, region := range evidence.Regions() {
		if region != evidence.WholeVolume && !record.HasRead(region) {
			unread = append(unread, region.Name())
		}
	}
	if form != inFull {
		return append(byReason(particular(record)), modelLimits(record, unread)...)
	}
	said := byReason(record)
	if unread != nil {
		for i := range unread {
			unread[i] = "the " + unread[i]
		}
		said = append(said, plain("Never examined: "+list(unread, "and")+".")...)
	}
	return said
}

// particular returns a record that leaves open only what this scan kept from being assessed, and what no other sentence
// implies.
func particular(record evidence.Record) evidence.Record {
	isMoot := func(reason string) bool {
		return slices.Contains([]string{evidence.NoTeeth, evidence.NoPosteriorGap, evidence.NothingBeyondRidge}, reason)
	}
	noSinuses := slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool {
		return f.Label == evidence.SinusesNotIncluded && f.Side == ""
	})
	record.NotAssessed = lex.Filter(record.NotAssessed, func(u evidence.Unassessed) bool {
		position := cmp.Or(u.Label.Tooth(), u.Tooth)
		return !u.OfModel() && !isMoot(u.Reason) && record.Teeth[position].State != evidence.NotAssessed &&
			(u.Label != evidence.SinusPathology || !noSinuses)
	})
	record.Findings = slices.Clone(record.Findings)
	for i, f := range record.Findings {
		record.Findings[i].Withheld = maps.Clone(f.Withheld)
		maps.DeleteFunc(record.Findings[i].Withheld, func(_, reason string) bool { return isMoot(reason) })
	}
	return record
}

const (
	modelOmits = "The model does not assess "
	rulesOut   = "rules out nothing that goes unmentioned."
)

// modelLimits is the one sentence that stands on every report, until a reporter has read the whole volume.
func modelLimits(record evidence.Record, unread []string) []Sentence {
	if record.HasRead(evidence.WholeVolume) {
		return nil
	}
	var off []evidence.Finding
	for _, u := range record.NotAssessed {
		if u.Reason == evidence.SwitchedOff {
			off = append(off, evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side})
		}
	}
	omitted := topics(off)
	if unread != nil {
		omitted = append(append(omitted, "the "+unread[0]), unread[1:]...)
	}
	if omitted == nil {
		return plain("The model " + rulesOut)
	}
	return plain(modelOmits + list(omitted, "or") + ", and " + rulesOut)
}

// byReason names all that a record leaves open, a sentence for each reason.
func byReason(record evidence.Record) []Sentence {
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
	return said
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
