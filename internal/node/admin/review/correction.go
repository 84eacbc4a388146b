package review

import (
	"cmp"
	"maps"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Verdict is what has become of a finding.
type Verdict string

// The verdicts. Signing accepts what is undecided.
const (
	Undecided Verdict = "undecided"
	Accepted  Verdict = "accepted"
	Rejected  Verdict = "rejected"
	Added     Verdict = "added"
	Dropped   Verdict = "dropped" // because of another edit
)

// Item is a finding of the model or of the reporter, under its present number.
type Item struct {
	evidence.Finding
	Text       string  `json:"text"`
	Verdict    Verdict `json:"verdict"`
	Renumbered bool    `json:"renumbered,omitempty"`
	Note       string  `json:"note,omitempty"` // why it was dropped
	// Repeats is set if another item says the same under another label. A verdict on either holds for both.
	Repeats bool `json:"repeats,omitempty"`
}

func (i Item) stands() bool { return i.Verdict != Rejected && i.Verdict != Dropped }

// Words are a person's own.
type Words struct {
	Text   string `json:"text"`
	Author string `json:"author"`
}

// A correction holds only what the reporter has said. All that follows from it is worked out anew by
// result, so an edit that is taken back leaves no trace.
type correction struct {
	machine    evidence.Record
	entries    []*entry
	states     map[evidence.FDI]evidence.State
	origins    map[evidence.FDI]evidence.FDI // the model's number for what is now at each position
	transposed map[evidence.FDI]bool         // by the model's number
	canals     map[evidence.Side]drawnCanal
	distances  map[evidence.FDI]remeasuredTooth
	remarks    []Remark
	impression Words
	lines      []report.Sentence // of the impression, each with its author
	lastID     int
}

// An entry is a finding as it was made, and where it is now.
type entry struct {
	evidence.Finding
	position evidence.FDI
	verdict  Verdict
	added    bool
	bare     bool // of its measurements and details

	described map[string]string // the reporter's details, which replace the model's

	original evidence.Finding // the model's, before any length was taken again
	// measuredAs is the entry's placeOf when a length was last taken, or nil.
	measuredAs *[2]evidence.FDI
	outdated   string // why a new length or line has undone the finding
}

func nearCanal(label evidence.Label) bool {
	return label == evidence.ToothCloseToCanal || label.Tooth() != 0
}

// duplicates reports whether two entries say the same: a third molar near the canal has two labels.
func (e *entry) duplicates(other *entry) bool {
	return nearCanal(e.Label) && nearCanal(other.Label) && e.position.Valid() && e.position == other.position
}

var thirdMolars = []evidence.Label{evidence.Tooth38CloseToCanal, evidence.Tooth48CloseToCanal}

// The reasons for what a correction leaves unknown.
const (
	leftOpen   = "left open by the reporter"
	unmeasured = "not measured after the correction"
)

func newCorrection(machine evidence.Record) *correction {
	c := &correction{
		machine: machine, states: map[evidence.FDI]evidence.State{}, origins: map[evidence.FDI]evidence.FDI{},
		transposed: map[evidence.FDI]bool{}, canals: map[evidence.Side]drawnCanal{},
		distances: map[evidence.FDI]remeasuredTooth{},
	}
	for side, line := range machine.Canals {
		c.canals[side] = drawnCanal{line: line}
	}
	for _, position := range evidence.Positions() {
		c.states[position], c.origins[position] = cmp.Or(machine.Teeth[position].State, evidence.NotAssessed), position
	}
	for _, f := range machine.Findings {
		c.entries = append(c.entries, &entry{Finding: f, original: f, position: f.Position(), verdict: Undecided})
	}
	return c
}

// restated reports whether the state of a position differs from the model's state for the tooth that is now there.
func (c *correction) restated(position evidence.FDI) bool {
	return position.Valid() &&
		c.states[position] != cmp.Or(c.machine.Teeth[c.origins[position]].State, evidence.NotAssessed)
}

func (c *correction) changed(position evidence.FDI) bool {
	return position.Valid() && (c.origins[position] != position || c.restated(position))
}

// renumbered is the present number of what the model put at a position.
func (c *correction) renumbered(origin evidence.FDI) evidence.FDI {
	for position, was := range c.origins {
		if was == origin {
			return position
		}
	}
	return origin
}

// result is the corrected and projected record, and an item for each entry.
func (c *correction) result() (evidence.Record, []Item) {
	record := c.machine
	record.Teeth, record.Findings = c.teeth(), nil
	record.Negatives, record.NotAssessed = c.carryOver()
	for side, canal := range c.canals {
		if canal.pinned != nil {
			record.Canals = maps.Collect(maps.All(record.Canals))
			record.Canals[side] = canal.line
		}
	}

	items := make([]Item, len(c.entries))
	for i, e := range c.entries {
		items[i] = c.item(e)
	}
	for i := range items {
		if item := &items[i]; item.stands() {
			if item.Note = c.conflict(c.entries[i], items); item.Note == "" {
				record.Findings = append(record.Findings, item.Finding)
				continue
			}
			item.Verdict = Dropped
			if item.Label.Kind() == evidence.GlobalKind && c.entries[i].outdated != "" {
				record.NotAssessed = append(
					record.NotAssessed,
					evidence.Unassessed{Label: item.Label, Reason: evidence.NotRuledOut},
				)
			} else if item.Label.Kind() == evidence.GlobalKind || item.Label.Rival() != "" {
				record.NotAssessed = append(record.NotAssessed, evidence.Unassessed{Label: item.Label, Reason: unmeasured})
			}
		}
	}
	record = evidence.Project(record)
	for _, removal := range record.Removed[len(c.machine.Removed):] {
		item := &items[slices.IndexFunc(items, func(item Item) bool { return item.ID == removal.Finding.ID })]
		item.Verdict, item.Note = Dropped, removal.Rule
	}
	record.Findings = withThirdMolars(record.Findings)
	for _, f := range record.Findings {
		if f.Source == evidence.Reporter {
			overrule(&record, f)
		}
	}
	for i, item := range items {
		items[i].Repeats = slices.ContainsFunc(items, func(other Item) bool {
			return item.Finding.Repeats(other.Finding) && item.stands() == other.stands() ||
				c.entries[i].Label.Tooth() != 0 && other.Label == evidence.ToothCloseToCanal && other.ID != item.ID &&
					other.Tooth == c.entries[i].position
		})
	}
	return c.withRemarks(c.withDistances(record)), items
}

// hidesMaxilla reports whether a standing finding says that the maxilla is not in the scan.
func (c *correction) hidesMaxilla() bool {
	return slices.ContainsFunc(c.entries, func(e *entry) bool {
		return e.Label == evidence.MaxillaNotIncluded && e.verdict != Rejected
	})
}

func (c *correction) teeth() map[evidence.FDI]evidence.Tooth {
	teeth := map[evidence.FDI]evidence.Tooth{}
	for position, state := range c.states {
		tooth := c.machine.Teeth[c.origins[position]]
		if c.changed(position) {
			if tooth = (evidence.Tooth{State: state, Center: tooth.Center}); state != evidence.Present {
				tooth.Center = nil
			}
			if state == evidence.NotAssessed {
				tooth.Reason = leftOpen
			}
		}
		if position.Upper() && state != evidence.NotAssessed && c.hidesMaxilla() {
			tooth = evidence.Tooth{State: evidence.NotAssessed, Reason: anatomy.OutOfView}
		}
		teeth[position] = tooth
	}
	return teeth
}

// withThirdMolars adds the label of its own for a third molar that the reporter has put near the canal.
func withThirdMolars(findings []evidence.Finding) []evidence.Finding {
	for _, label := range thirdMolars {
		near := slices.IndexFunc(findings, func(f evidence.Finding) bool {
			return f.Label == evidence.ToothCloseToCanal && f.Tooth == label.Tooth() && f.Source == evidence.Reporter
		})
		if near >= 0 && !slices.ContainsFunc(findings, func(f evidence.Finding) bool { return f.Label == label }) {
			twin := findings[near]
			twin.ID, twin.Label, twin.Tooth, twin.Side = twin.ID+"m", label, 0, label.Side()
			findings = append(findings, twin)
		}
	}
	return findings
}
