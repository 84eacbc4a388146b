package report

import (
	"cmp"
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// Reading is what a written report states. Its JSON has the form of an evidence record.
type Reading struct {
	Schema      int                       `json:"schema"`
	Teeth       map[evidence.FDI]Position `json:"teeth"`
	Findings    []Item                    `json:"findings"`
	Negatives   []Item                    `json:"negatives"`
	NotAssessed []Item                    `json:"not_assessed"`
	Removed     []Removal                 `json:"removed"`
	Caveats     []evidence.Caveat         `json:"caveats,omitempty"`
	// Unparsed is the text, verbatim, from which nothing was taken.
	Unparsed []string `json:"unparsed"`
}

// Position is what a report says of one of the 32 positions.
type Position struct {
	State  evidence.State `json:"state"`
	Reason string         `json:"reason,omitempty"`
	Span   string         `json:"span,omitempty"`
}

// Item is a label that a report states, denies or leaves open.
type Item struct {
	Label evidence.Label `json:"label"`
	Tooth evidence.FDI   `json:"tooth,omitempty"`
	Side  evidence.Side  `json:"side,omitempty"`
	// Among confines an item with no Tooth to some positions, such as a quadrant's.
	Among        []evidence.FDI     `json:"among,omitempty"`
	Measurements map[string]float64 `json:"measurements,omitempty"`
	// Details are read only from Dentinel's own reports.
	Details map[string]string `json:"details,omitempty"`
	// Degree is that of atrophy: mild, moderate or severe.
	Degree string `json:"degree,omitempty"`
	// Hedged marks "probable" and "no definite". What is only possible is not assessed.
	Hedged bool   `json:"hedged,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Span is the report's own words, verbatim.
	Span string `json:"span"`
}

// Removal is an item that the rest of its report overrules.
type Removal struct {
	Finding Item   `json:"finding"`
	Rule    string `json:"rule"`
}

// Polarity is a report's stand on a label.
type Polarity string

// The polarities. Unknown is what a report doubts or could not see, or what two reports dispute.
const (
	Unmentioned Polarity = "unmentioned"
	Positive    Polarity = Polarity(lex.Positive)
	Negative    Polarity = Polarity(lex.Negative)
	Unknown     Polarity = Polarity(lex.Unknown)
)

// The reasons that the parser gives.
const (
	notMentioned = "not mentioned"
	contradicted = "the report both states and denies it"
	disputed     = "the reports disagree"
)

// Polarity gives the stand on a label at a tooth, or with tooth 0 on a label of the whole scan.
func (r Reading) Polarity(label evidence.Label, tooth evidence.FDI) Polarity {
	return r.stand(Item{Label: label, Tooth: tooth})
}

// stand returns the polarity of an item's label at its place. A statement about that place outranks
// one about a wider place, such as its side.
func (r Reading) stand(at Item) Polarity {
	anyOf := func(items []Item, holds func(Item) bool) bool {
		return slices.ContainsFunc(items, func(i Item) bool { return i.Label == at.Label && holds(i) })
	}
	within := func(i Item) bool { return at.covers(i) }
	around := func(i Item) bool { return i.covers(at) }
	onSide := func(side evidence.Side) func(Item) bool {
		return func(i Item) bool { return i.Tooth == 0 && i.Side == side && len(i.Among)%16 == 0 }
	}
	position := r.Teeth[at.Tooth]
	switch {
	case anyOf(r.Findings, within):
		return Positive
	case at.Tooth != 0 && anyOf(r.Negatives, within):
		return Negative
	case at.Label == evidence.Missing && position.State == evidence.Absent:
		return Positive
	case at.Label == evidence.Missing && position.State == evidence.Present:
		return Negative
	case anyOf(r.NotAssessed, within), position.State == evidence.NotAssessed && position.Reason != notMentioned,
		anyOf(r.Findings, around), anyOf(r.NotAssessed, around):
		return Unknown
	case anyOf(r.Negatives, around), r.rulesOut(at.Label),
		at.Tooth == 0 && anyOf(r.Negatives, onSide(evidence.Left)) && anyOf(r.Negatives, onSide(evidence.Right)):
		return Negative
	}
	return Unmentioned
}

// covers reports whether the place of another item lies within this one's.
func (i Item) covers(other Item) bool {
	if i.Tooth != 0 {
		return i.Tooth == other.Tooth
	}
	return (i.Side == "" || i.Side == i.Label.Side() || i.Side == cmp.Or(other.Tooth.Side(), other.Side)) &&
		(i.Among == nil || slices.Contains(i.Among, other.Tooth))
}

// rulesOut reports whether a finding excludes a label: a lingual course a buccal one, or moderate atrophy severe.
func (r Reading) rulesOut(label evidence.Label) bool {
	return slices.ContainsFunc(r.Findings, func(f Item) bool {
		return label == evidence.AtrophySevere && f.Degree != "" && f.Degree != "severe" || f.Label == label.Rival()
	})
}

// Mentions reports whether the report says anything of a position.
func (r Reading) Mentions(tooth evidence.FDI) bool {
	at := func(i Item) bool { return i.Tooth == tooth }
	return r.Teeth[tooth].State != evidence.NotAssessed ||
		slices.ContainsFunc(slices.Concat(r.Findings, r.Negatives, r.NotAssessed), at)
}

// Record returns the reading without its spans.
func (r Reading) Record() evidence.Record {
	record := evidence.Record{
		Schema: evidence.Schema, Teeth: map[evidence.FDI]evidence.Tooth{}, Caveats: r.Caveats,
		Findings: []evidence.Finding{}, Negatives: []evidence.Negative{}, NotAssessed: []evidence.Unassessed{},
		Removed: []evidence.Removal{},
	}
	for tooth, position := range r.Teeth {
		record.Teeth[tooth] = evidence.Tooth{State: position.State, Reason: position.Reason}
	}
	for n, i := range r.Findings {
		f := evidence.Finding{
			ID: fmt.Sprint("f", n+1), Label: i.Label, Tooth: i.Tooth, Side: i.Side, Measurements: i.Measurements,
			Details: i.Details,
		}
		record.Findings = append(record.Findings, f)
	}
	for _, i := range r.Negatives {
		if i.Among == nil {
			record.Negatives = append(record.Negatives, evidence.Negative{Label: i.Label, Tooth: i.Tooth, Side: i.Side})
		}
		for _, tooth := range i.Among {
			if r.Polarity(i.Label, tooth) == Negative {
				record.Negatives = append(record.Negatives, evidence.Negative{Label: i.Label, Tooth: tooth})
			}
		}
	}
	for _, i := range r.NotAssessed {
		record.NotAssessed = append(record.NotAssessed, evidence.Unassessed{
			Label: i.Label, Tooth: i.Tooth, Side: i.Side, Reason: i.Reason,
		})
	}
	return record
}

func newReading() Reading {
	r := Reading{
		Schema: evidence.Schema, Teeth: map[evidence.FDI]Position{},
		Findings: []Item{}, Negatives: []Item{}, NotAssessed: []Item{}, Removed: []Removal{}, Unparsed: []string{},
	}
	for _, tooth := range evidence.Positions() {
		r.Teeth[tooth] = Position{State: evidence.NotAssessed, Reason: notMentioned}
	}
	return r
}

func (r *Reading) items(polarity Polarity) *[]Item {
	switch polarity {
	case Positive:
		return &r.Findings
	case Negative:
		return &r.Negatives
	}
	return &r.NotAssessed
}

func (i Item) samePlace(other Item) bool {
	return i.Label == other.Label && i.Tooth == other.Tooth && i.Side == other.Side && slices.Equal(i.Among, other.Among)
}

// add lists an item once, with the measurements of each mention.
func (r *Reading) add(polarity Polarity, item Item) {
	items := r.items(polarity)
	n := slices.IndexFunc(*items, item.samePlace)
	if n < 0 {
		*items = append(*items, item)
		return
	}
	known := &(*items)[n]
	known.Hedged = known.Hedged && item.Hedged
	if known.Measurements == nil && item.Measurements != nil {
		known.Measurements, known.Span = item.Measurements, item.Span
	}
}

// Merge joins several reports of one scan. What one states and another denies is left unknown.
func Merge(readings ...Reading) Reading {
	merged := newReading()
	said := func(polarity Polarity, item Item) bool {
		return slices.ContainsFunc(readings, func(r Reading) bool { return r.stand(item) == polarity })
	}
	for _, r := range readings {
		for polarity, opposite := range map[Polarity]Polarity{Positive: Negative, Negative: Positive} {
			for _, item := range *r.items(polarity) {
				// A denial for all teeth survives a dispute about one of them.
				general := polarity == Negative && item.Tooth == 0 && item.Label.Kind() == evidence.ToothKind
				if general || !said(opposite, item) {
					merged.add(polarity, item)
				}
			}
		}
		for _, item := range slices.Concat(r.Findings, r.Negatives) {
			if said(Positive, item) && said(Negative, item) && (item.Tooth != 0 || item.Label.Kind() != evidence.ToothKind) {
				merged.add(Unknown, Item{Label: item.Label, Tooth: item.Tooth, Side: item.Side, Reason: disputed, Span: item.Span})
			}
		}
		for _, item := range r.NotAssessed {
			if !said(Positive, item) && !said(Negative, item) {
				merged.add(Unknown, item)
			}
		}
		for tooth, position := range r.Teeth {
			merged.Teeth[tooth] = merged.Teeth[tooth].merge(position)
		}
		merged.Removed = append(merged.Removed, r.Removed...)
		merged.Unparsed = append(merged.Unparsed, r.Unparsed...)
		merged.Caveats = lex.Sorted(append(merged.Caveats, r.Caveats...))
	}
	return merged
}

func (p Position) merge(other Position) Position {
	switch {
	case p.Reason == disputed, other.Reason == notMentioned:
		return p
	case p.State == evidence.NotAssessed, other.Reason == disputed:
		return other
	case other.State != evidence.NotAssessed && other.State != p.State:
		return Position{evidence.NotAssessed, disputed, other.Span}
	}
	return p
}
