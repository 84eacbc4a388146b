package review

import (
	"cmp"
	"maps"
	"slices"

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
	impression Words
}

// An entry is a finding as it was made, and where it is now.
type entry struct {
	evidence.Finding
	position evidence.FDI
	verdict  Verdict
	added    bool
	bare     bool // of its measurements and details

	described map[string]string // the reporter's details, which replace the model's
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
	c := &correction{machine: machine, states: map[evidence.FDI]evidence.State{}, origins: map[evidence.FDI]evidence.FDI{}}
	for _, position := range evidence.Positions() {
		c.states[position], c.origins[position] = cmp.Or(machine.Teeth[position].State, evidence.NotAssessed), position
	}
	for _, f := range machine.Findings {
		c.entries = append(c.entries, &entry{Finding: f, position: f.Position(), verdict: Undecided})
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
			if item.Label.Kind() == evidence.GlobalKind {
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
	return record, items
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
		teeth[position] = tooth
	}
	return teeth
}

// carryOver moves the model's negatives and unassessed labels with their renumbered teeth. What the model did not
// measure under the new number becomes unassessed.
func (c *correction) carryOver() (negatives []evidence.Negative, unknown []evidence.Unassessed) {
	for _, u := range c.machine.NotAssessed {
		if third := u.Label.Tooth(); c.changed(third) {
			if c.machine.Teeth[third].State != evidence.Present {
				continue
			}
			u.Label, u.Tooth = evidence.ToothCloseToCanal, third
		}
		if now := c.renumbered(u.Tooth); now != u.Tooth {
			u.Tooth, u.Side = now, ""
		}
		if !u.Tooth.Valid() || !c.restated(u.Tooth) {
			unknown = append(unknown, u)
		}
	}
	open := len(unknown)
	for _, label := range thirdMolars {
		if c.changed(label.Tooth()) && c.states[label.Tooth()] != evidence.Absent {
			unknown = append(unknown, evidence.Unassessed{Label: label, Side: label.Side(), Reason: unmeasured})
		}
	}
	for _, position := range evidence.Positions() {
		was := c.origins[position]
		measured := was.OverCanal() && was.Side() == position.Side() && !c.restated(position)
		if position.OverCanal() && c.states[position] == evidence.Present && !measured {
			unknown = append(unknown, evidence.Unassessed{
				Label: evidence.ToothCloseToCanal, Tooth: position, Reason: unmeasured,
			})
		}
	}
	for _, n := range c.machine.Negatives {
		if now := c.renumbered(n.Tooth); now != n.Tooth {
			n.Tooth, n.Side = now, ""
		}
		doubted := slices.ContainsFunc(unknown[open:], func(u evidence.Unassessed) bool {
			return covers(n, evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side})
		})
		if !doubted && !c.changed(n.Label.Tooth()) && !c.restated(n.Tooth) {
			negatives = append(negatives, n)
		}
	}
	return negatives, unknown
}

// item is an entry under its present number, with only the measurements and details that still hold there.
func (c *correction) item(e *entry) Item {
	item := Item{Finding: e.Finding, Verdict: e.verdict, Renumbered: !e.added && e.position != e.Position()}
	if e.added && e.verdict != Rejected {
		item.Verdict = Added
	}
	if e.position != e.Position() {
		item.Tooth, item.Side, item.Source, item.Confidence = e.position, "", evidence.Reporter, 0
		if nearCanal(e.Label) {
			item.Label = evidence.ToothCloseToCanal
		}
		if !e.byTheSameCanal() {
			item.Measurements = except(e.Measurements, evidence.DistanceMM)
			item.Calipers, item.Withheld = except(e.Calipers, evidence.DistanceMM), except(e.Withheld, evidence.DistanceMM)
		}
	}
	// The model's angle goes with its details, since it may contradict the reporter's direction.
	described := len(e.described) > 0
	if item.Details = e.details(); described {
		item.Source, item.Confidence = evidence.Reporter, 0
	}
	// A gap was placed and measured between its neighbours, which have moved.
	shifted := e.Label == evidence.Missing && e.position.Valid() &&
		(e.position != e.Position() || c.origins[e.position] != e.position)
	if shifted {
		item.At = nil
	}
	if shifted || e.bare || described {
		item.Measurements, item.Calipers, item.Withheld = nil, nil, nil
	}
	item.Text = report.Describe(item.Finding)
	return item
}

func except[T any](values map[string]T, name string) map[string]T {
	values = maps.Clone(values)
	delete(values, name)
	return values
}

func (e *entry) byTheSameCanal() bool {
	return !e.position.Upper() && (e.added || cmp.Or(e.Laterality(), e.position.Side()) == e.position.Side())
}

// conflict says why the reporter's other edits rule an entry out, or returns "". The projection knows the other
// reasons.
func (c *correction) conflict(e *entry, items []Item) string {
	state, moved := c.states[e.position], e.position != e.Position()
	ofReporter := e.added || moved || c.restated(e.position)
	atSameGap := func(f evidence.Finding) bool {
		return f.Label == evidence.Missing && f.Measurements != nil && f.At != nil && e.At != nil && *f.At == *e.At
	}
	switch {
	case ofReporter && e.Label == evidence.Implant && state == evidence.Present:
		return "an implant cannot stand where a natural tooth does"
	case ofReporter && e.Label == evidence.RootlessTooth && state == evidence.Present:
		return "a denture or template tooth cannot stand where a natural tooth does"
	case ofReporter && (e.Label == evidence.Impacted || e.Label == evidence.RootRemnant) && state == evidence.Absent:
		return "an absent tooth cannot be impacted or leave a root"
	case moved && nearCanal(e.Label) && !e.byTheSameCanal():
		return "the distance to the canal was measured for a tooth of another quadrant"
	case moved && e.Label.Tooth() != 0 && slices.ContainsFunc(c.entries, func(other *entry) bool {
		return other.Label == evidence.ToothCloseToCanal && other.duplicates(e)
	}):
		return "the tooth is no longer a third molar"
	case e.Label.Kind() == evidence.GlobalKind && slices.ContainsFunc(c.machine.Findings, atSameGap) &&
		!slices.ContainsFunc(items, func(item Item) bool { return item.stands() && atSameGap(item.Finding) }):
		return "it was measured at a gap that has been corrected"
	}
	return ""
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

// covers reports whether a negative denies a finding, or may do so.
func covers(n evidence.Negative, f evidence.Finding) bool {
	denied := evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}
	implied := f.Label == evidence.AtrophySevere &&
		(n.Label == evidence.AtrophyMandible || n.Label == evidence.AtrophyMaxilla)
	return (n.Label == f.Label || implied) &&
		(denied.Position() == 0 || denied.Position() == f.Position()) &&
		(denied.Laterality() == "" || f.Laterality() == "" || denied.Laterality() == f.Laterality())
}

// overrule removes the negatives and unassessed labels that a reporter's finding contradicts or settles. A finding in
// one tooth leaves the other teeth unassessed.
func overrule(record *evidence.Record, f evidence.Finding) {
	record.Negatives = slices.DeleteFunc(record.Negatives, func(n evidence.Negative) bool { return covers(n, f) })
	record.NotAssessed = slices.DeleteFunc(record.NotAssessed, func(u evidence.Unassessed) bool {
		open := evidence.Finding{Label: u.Label, Tooth: u.Tooth, Side: u.Side}
		if f.Label.Kind() == evidence.GlobalKind && u.Side == "" {
			return u.Label == f.Label
		}
		return (u.Label == f.Label || u.Label == f.Label.Rival()) && open.Position() == f.Position() &&
			open.Laterality() == f.Laterality()
	})
}
