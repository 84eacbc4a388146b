package sr

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// evidence is the record as a Measurement Report (TID 1500). Only findings get a measurement group,
// so that no reader takes a negative for a finding.
func (s *resultSet) evidence(of series, in Input) (result, error) {
	record, text := in.Record, in.Report
	measurements := container(dcm("126010", "Imaging Measurements"),
		textItem(modifier, dcm("111001", "Algorithm Name"), s.modelName()),
		textItem(modifier, dcm("111003", "Algorithm Version"), s.modelVersion()))
	for i, marker := range markersOf(in) {
		f := record.Findings[i]
		measurements.with(s.measurementGroup(f, i, marker).with(textItem(contains, codeComment, text.Describe(f))))
	}
	r := s.document(of, dcm("126000", "Imaging Measurement Report"), "1500",
		codeItem(modifier, dcm("121058", "Procedure reported"), loinc("25045-6", "CT unspecified body region")),
		container(dcm("111028", "Image Library")),
		measurements,
		container(code{"C0034375", "UMLS", "Qualitative Evaluations"}, evaluations(record)...).with(s.remarks(in)...).
			with(rewrites(in.Rewriting, text)...))
	s.replaces(r, Evidence)
	return r, nil
}

// markersOf returns the point at which a viewer shows each finding, since viewers drop a group that has none. Findings
// with neither a place nor a tooth are listed down the edge of the middle image, where they point at nothing.
func markersOf(in Input) []evidence.Point {
	markers, listed := make([]evidence.Point, len(in.Record.Findings)), 0
	for i, f := range in.Record.Findings {
		var placed bool
		if markers[i], placed = in.View.Finding(in.Record, f); !placed {
			const lines = 16
			line := (float64(listed%lines) + 0.5) / lines
			at := in.Scan.Point(0, math.Floor(line*float64(in.Scan.Size[1])), float64(in.Scan.Size[2]/2))
			markers[i] = evidence.Point{at.X, at.Y, at.Z}
			listed++
		}
	}
	return markers
}

func (s *resultSet) measurementGroup(f evidence.Finding, index int, marker evidence.Point) item {
	group := container(dcm("125007", "Measurement Group"),
		textItem(observation, dcm("112039", "Tracking Identifier"), trackingIdentifier(f)),
		uidItem(dcm("112040", "Tracking Unique Identifier"), s.uid("finding", strconv.Itoa(index))),
		codeItem(contains, codeFinding, labelCode(f.Label)),
		site(f),
	).template("1501")
	source := dcm("121112", "Source of Measurement")
	region, origin := dcm("111030", "Image Region"), source
	if f.At == nil {
		region, origin = codeIllustration, codeIllustration
	}
	group.with(s.placeItem(contains, region, marker))
	// Cornerstone draws a group where its first number was taken, and drops it if that has no place.
	for _, name := range slices.Sorted(maps.Keys(f.Measurements)) {
		unit := unitCodes[evidence.Measurement(name).Unit()]
		place := s.placeItem(inferredFrom, origin, marker)
		if caliper, ok := f.Calipers[name]; ok {
			place = s.placeItem(inferredFrom, source, caliper[:]...)
		}
		group.with(numItem(measurementCode(name), math.Round(f.Measurements[name]*1000)/1000, unit).with(place))
	}
	for _, detail := range f.KnownDetails() {
		group.with(codeItem(contains, codeOf(detail.Concept), codeOf(detail.Code)))
	}
	if f.Confidence > 0 {
		group.with(numItem(dcm("111012", "Certainty of Finding"), math.Round(f.Confidence*100), percent).
			with(s.placeItem(inferredFrom, origin, marker)))
	}
	if f.Source != "" {
		group.with(textItem(contains, private("SOURCE", "Source of the finding"), string(f.Source)))
	}
	if f.Author != "" {
		group.with(textItem(contains, private("CORRECTED_BY", "Added or corrected by"), f.Author))
	}
	return group
}

// trackingIdentifier carries the FDI number, since viewers print only the meaning of a code.
func trackingIdentifier(f evidence.Finding) string {
	place := string(f.Laterality())
	if f.Position().Valid() {
		place = fmt.Sprint("tooth ", f.Position())
	}
	return strings.Join(strings.Fields(f.ID+" "+string(f.Label)+" "+place), " ")
}

func site(f evidence.Finding) item {
	if f.Position().Valid() {
		return codeItem(modifier, codeFindingSite, toothCode(f.Position()))
	}
	site := codeItem(modifier, codeFindingSite, siteCodes[f.Label.Info().Site])
	if side, ok := sideCodes[f.Laterality()]; ok {
		site.with(codeItem(modifier, codeLaterality, side))
	}
	return site
}

// evaluations give the state of each position, then what was ruled out, then what is unknown.
func evaluations(record evidence.Record) []item {
	var items []item
	undetermined := func(name code, reason string) item {
		return codeItem(contains, name, codeUndetermined).with(textItem(modifier, codeReason, cmp.Or(reason, "not recorded")))
	}
	for _, position := range evidence.Positions() {
		tooth := record.Teeth[position]
		if state, known := stateCodes[tooth.State]; known {
			items = append(items, codeItem(contains, toothCode(position), state))
		} else {
			items = append(items, undetermined(toothCode(position), tooth.Reason))
		}
	}
	for _, n := range record.Negatives {
		items = append(items, codeItem(contains, labelCode(n.Label), codeAbsent).
			with(site(evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side})))
	}
	for _, u := range record.NotAssessed {
		items = append(items, undetermined(labelCode(u.Label), u.Reason).
			with(site(evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side})))
	}
	return items
}

// remarks repeats the warnings of the written report and its reporters' own words, for a reader who opens only this
// object. It has the limitations in full.
func (s *resultSet) remarks(in Input) []item {
	names := map[string]code{report.Amendment: codeAmendment, report.Scan: codeComment, report.Notice: codeNotice}
	if s.signed() {
		names[report.Impression] = codeImpression
	}
	var items []item
	for _, section := range in.Report.Sections {
		if name, ok := names[section.Title]; ok {
			items = append(items, textItem(contains, name, linesOf(section)...))
			continue
		}
		for _, sentence := range section.Sentences {
			if sentence.Author != "" {
				items = append(items, textItem(contains, codeFinding, sentence.Text))
			}
		}
	}
	for _, section := range report.RenderInFull(in.Record).Sections {
		if section.Title == report.Limitations {
			items = append(items, textItem(contains, codeLimitations, linesOf(section)...))
		}
	}
	return items
}

// rewrites keep each section's draft and verdict. The rewrite itself is taken from the published report,
// so that words which the guard did not pass cannot get here.
func rewrites(rewriting report.Rewriting, published report.Report) []item {
	var items []item
	for _, attempt := range rewriting.Sections {
		verdict := textItem(contains, private("REWRITE_VERDICT", "Verdict on a rewritten section"),
			attempt.Title+": "+string(attempt.Verdict)).with(
			textItem(modifier, private("REWRITER", "Language model"), cmp.Or(longString(rewriting.Model), "not recorded")),
			textItem(modifier, private("DRAFT", "Text before the rewrite"),
				strings.Split(cmp.Or(strings.TrimSpace(attempt.Draft), "none"), "\n")...))
		for _, section := range published.Sections {
			if section.Title == attempt.Title && attempt.Verdict == report.Accepted {
				verdict.with(textItem(modifier, private("REWRITE", "Text after the rewrite"), linesOf(section)...))
			}
		}
		items = append(items, verdict)
	}
	return items
}
