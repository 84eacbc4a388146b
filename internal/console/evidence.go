package console

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"maps"
	"slices"

	"dentinel/internal/node/admin/review"
	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// evidenceView lays out a record and its report so that each sentence, tooth and mark leads to its evidence.
type evidenceView struct {
	Job      string // whose pictures these are
	Heading  report.Heading
	Sections []section
	Spots    []spot
	Removed  []removal
	HasPlans bool
	chart
	// Editable is set on the review page. Draft is then the part of a query that makes a picture show a redrawn canal.
	Editable bool
	Draft    template.URL

	record evidence.Record
	view   *picture.View // nil if the job has no pictures
}

// spot is what the evidence panel shows of one finding or one position.
type spot struct {
	ID, Name, Title, Note string
	Tooth                 evidence.FDI
	Side                  evidence.Side
	Facts                 []fact
	KeyImage              bool
	Lengths               string   // for the reader, in JSON
	At                    string   // "x,y,z", or empty without slices
	Calipers              []string // each as "x,y,z,x,y,z"
}

type fact struct{ Name, Value string }

type section struct {
	Title     string
	Fine      bool // shown as fine print
	Sentences []statement
}

type statement struct {
	Text  string
	Own   bool     // words of a reporter
	Shows []string // the IDs of spots
	Table [][]string
}

type removal struct{ Spot, Title, Rule string }

func newEvidenceView(
	job string, view *picture.View, record evidence.Record, text report.Report, universal bool,
) *evidenceView {
	e := &evidenceView{Job: job, record: record, view: view}
	e.HasPlans = view != nil && len(view.Plans(record)) > 0
	e.drawChart(universal)
	for _, position := range evidence.Positions() {
		e.addTooth(position)
	}
	for _, f := range evidence.WithoutRepeats(record.Findings) {
		e.addFinding(f.ID, f, "")
	}
	for _, note := range record.Notes {
		s := spot{ID: note.ID, Name: "Written finding", Title: "Written by " + note.Author, Note: note.Text, Lengths: "[]"}
		if s.KeyImage = note.At != nil; s.KeyImage {
			s.At = placeText(*note.At)
		}
		e.Spots = append(e.Spots, s)
	}
	for i, removed := range record.Removed {
		id := fmt.Sprint("removed-", i+1)
		e.addFinding(id, removed.Finding, "Not in the report: "+removed.Rule+".")
		e.Removed = append(e.Removed, removal{id, titleOf(removed.Finding), removed.Rule})
	}
	for _, s := range text.Sections {
		shown := section{Title: s.Title, Fine: s.Title == report.Limitations || s.Title == report.Notice}
		for i, said := range s.Sentences {
			if i == 0 || said.Cells == nil || s.Sentences[i-1].Cells == nil {
				shown.Sentences = append(
					shown.Sentences,
					statement{Text: said.Text, Own: said.Author != "", Shows: e.spotsOf(said)},
				)
			}
			if last := &shown.Sentences[len(shown.Sentences)-1]; said.Cells != nil {
				last.Table = append(last.Table, said.Cells)
			}
		}
		e.Sections = append(e.Sections, shown)
	}
	// As in the PDF, what needs action comes first.
	rank := map[string]int{report.Amendment: -2, report.Impression: -1}
	slices.SortStableFunc(e.Sections, func(a, b section) int { return rank[a.Title] - rank[b.Title] })
	return e
}

// Canals are the record's, in JSON.
func (e *evidenceView) Canals() (string, error) {
	text, err := json.Marshal(e.record.Canals)
	return string(text), err
}

// lengthsOf lists those that a finding has or can be given. The reader tilts its cuts to them in that order.
func lengthsOf(f evidence.Finding) string {
	type length struct {
		Name  string            `json:"name"`
		Words string            `json:"words"`
		Ends  *evidence.Caliper `json:"ends,omitempty"`
	}
	lengths, order := []length{}, picture.Calipers(f)
	for _, name := range evidence.Measurements() {
		if ends, ok := f.Calipers[name]; ok {
			lengths = append(lengths, length{name, report.Quantity(f, name), &ends})
		} else if slices.Contains(review.Lengths(f), name) {
			lengths = append(lengths, length{Name: name, Words: report.Quantity(f, name)})
		}
	}
	slices.SortStableFunc(lengths, func(a, b length) int {
		return slices.Index(order, f.Calipers[a.Name]) - slices.Index(order, f.Calipers[b.Name])
	})
	text, _ := json.Marshal(lengths) // The numbers have been read from JSON.
	return string(text)
}

func toothSpot(position evidence.FDI) string { return fmt.Sprint("tooth-", position) }

func (e *evidenceView) hasSpot(id string) bool {
	return slices.ContainsFunc(e.Spots, func(s spot) bool { return s.ID == id })
}

func (e *evidenceView) spotsOf(said report.Sentence) (ids []string) {
	for _, id := range said.Findings {
		if e.hasSpot(id) {
			ids = append(ids, id)
		}
	}
	if ids == nil {
		for _, position := range said.Teeth {
			ids = append(ids, toothSpot(position))
		}
	}
	return ids
}

var stateNames = map[evidence.State]string{
	evidence.Present: "present", evidence.Absent: "absent", evidence.NotAssessed: "not assessed",
}

func (e *evidenceView) stateOf(position evidence.FDI) evidence.State {
	return cmp.Or(e.record.Teeth[position].State, evidence.NotAssessed)
}

func (e *evidenceView) addTooth(position evidence.FDI) {
	tooth := e.record.Teeth[position]
	s := spot{
		ID: toothSpot(position), Name: fmt.Sprint("Tooth ", position), Tooth: position, Note: sentence(tooth.Reason),
		Lengths: "[]",
		Title:   fmt.Sprintf("Tooth %d: %s", position, stateNames[e.stateOf(position)]),
	}
	if tooth.Confidence > 0 {
		s.Facts = []fact{{"Confidence", percent(tooth.Confidence)}}
	}
	if e.view != nil {
		at, known := e.view.Tooth(e.record, position)
		if s.At = placeText(at); !known {
			s.Note += " The place of these slices is an estimate."
		}
	}
	e.Spots = append(e.Spots, s)
}

var sourceNames = map[evidence.Source]string{
	evidence.Measured: "Measurement", evidence.Network: "Neural network", evidence.Reporter: "A reporter",
}

func (e *evidenceView) addFinding(id string, f evidence.Finding, note string) {
	s := spot{
		ID: id, Name: titleOf(f), Title: titleOf(f), Tooth: f.Position(), Side: f.Laterality(), Note: note,
		Lengths: lengthsOf(f),
	}
	if f.Confidence > 0 && f.Source != evidence.Reporter {
		s.Facts = append(s.Facts, fact{"Confidence", percent(f.Confidence)})
	}
	for _, name := range slices.Sorted(maps.Keys(f.Measurements)) {
		s.Facts = append(s.Facts, fact{capital(report.Quantity(f, name)), amount(name, f.Measurements[name])})
	}
	for _, name := range slices.Sorted(maps.Keys(f.Withheld)) {
		s.Facts = append(s.Facts, fact{capital(report.Quantity(f, name)), "not given: " + f.Withheld[name]})
	}
	for _, detail := range f.KnownDetails() {
		s.Facts = append(s.Facts, fact{detail.Concept.Meaning, detail.Code.Meaning})
	}
	for _, c := range picture.Calipers(f) {
		s.Calipers = append(s.Calipers, placeText(c[0])+","+placeText(c[1]))
	}
	if f.Author != "" {
		s.Facts = append(s.Facts, fact{"Added or corrected by", f.Author})
	} else if f.Source != "" {
		s.Facts = append(s.Facts, fact{"Found by", cmp.Or(sourceNames[f.Source], string(f.Source))})
	}
	if e.view != nil {
		if at, ok := e.view.Finding(e.record, f); ok {
			s.At = placeText(at)
		}
	}
	e.Spots = append(e.Spots, s)
}

func titleOf(f evidence.Finding) string {
	switch {
	case f.Label.Side() != "": // The name says where.
		return f.Label.Name()
	case f.Tooth.Valid():
		return fmt.Sprintf("%d · %s", f.Tooth, f.Label.Name())
	case f.Side != "":
		return fmt.Sprintf("%s, %s", f.Label.Name(), f.Side)
	}
	return f.Label.Name()
}

// amount rounds as the report does.
func amount(name string, value float64) string {
	switch unit := evidence.Measurement(name).Unit(); {
	case name == evidence.ResolutionMM:
		return fmt.Sprintf("%.2g mm", value)
	case unit == "mm":
		return fmt.Sprintf("%.1f mm", value)
	case unit == "deg":
		return fmt.Sprintf("%.0f°", value)
	}
	return fmt.Sprintf("%.1f", value)
}

func placeText(at evidence.Point) string { return fmt.Sprintf("%.2f,%.2f,%.2f", at[0], at[1], at[2]) }
