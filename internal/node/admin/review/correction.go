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
		// The model denied a rival because of its finding, and would not have denied the sinuses without the maxilla.
		doubted = doubted || n.Label == evidence.SinusesNotIncluded && c.hidesMaxilla() ||
			slices.ContainsFunc(c.entries, func(e *entry) bool {
				return e.Label == n.Label.Rival() && !e.added && (e.verdict == Rejected || e.outdated != "")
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
	moved := e.position != e.Position()
	if moved {
		item.Tooth, item.Side, item.Source, item.Confidence = e.position, "", evidence.Reporter, 0
		if nearCanal(e.Label) {
			item.Label = evidence.ToothCloseToCanal
		}
	}
	// The model's angle goes with its details, since it may contradict the reporter's direction.
	described := len(e.described) > 0
	if item.Details = e.details(); described {
		item.Source, item.Confidence = evidence.Reporter, 0
	}
	// A gap was placed and measured between its neighbours, which have moved.
	shifted := e.Label == evidence.Missing && e.position.Valid() &&
		(moved || c.origins[e.position] != e.position || e.measuredAs != nil)
	switch {
	case e.measuredAs != nil && *e.measuredAs == *c.placeOf(e):
	case shifted:
		item.At = nil
		fallthrough
	case e.bare || described:
		item.Measurements, item.Calipers, item.Withheld = nil, nil, nil
	case moved && !e.byTheSameCanal():
		item.without(evidence.DistanceMM, evidence.ClearanceMM)
	}
	if _, ok := e.original.Calipers[evidence.GapLengthMM]; ok && c.neighbourChanged(e.position) &&
		item.Calipers[evidence.GapLengthMM] == e.original.Calipers[evidence.GapLengthMM] {
		item.without(evidence.GapLengthMM)
	}
	item.Text = report.Describe(item.Finding)
	return item
}

func (i *Item) without(names ...string) {
	for _, name := range names {
		i.Measurements, i.Calipers, i.Withheld = except(
			i.Measurements,
			name,
		), except(
			i.Calipers,
			name,
		), except(
			i.Withheld,
			name,
		)
	}
}

// neighbourChanged reports whether the run of gaps that begins at a position, or a tooth at its ends, has changed.
func (c *correction) neighbourChanged(first evidence.FDI) bool {
	positions := evidence.Positions()
	for i := max(slices.Index(positions, first), 1); i < len(positions); i++ {
		if c.changed(positions[i-1]) || c.changed(positions[i]) {
			return true
		} else if c.states[positions[i]] != evidence.Absent {
			break
		}
	}
	return false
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
	// lost reports whether there was a finding of some kind, and none still stands.
	lost := func(is func(evidence.Finding) bool) bool {
		return slices.ContainsFunc(c.entries, func(e *entry) bool { return is(e.Finding) || is(e.original) }) &&
			!slices.ContainsFunc(items, func(item Item) bool { return item.stands() && is(item.Finding) })
	}
	atSamePlace := func(label evidence.Label) func(evidence.Finding) bool {
		return func(f evidence.Finding) bool {
			return f.Label == label && f.At != nil && e.At != nil && *f.At == *e.At &&
				(label != evidence.Missing || f.Measurements != nil)
		}
	}
	isImplant := func(f evidence.Finding) bool { return f.Label == evidence.Implant && f.Tooth == e.position }
	hasImplant := slices.ContainsFunc(items, func(item Item) bool { return item.stands() && isImplant(item.Finding) })
	switch {
	case e.outdated != "":
		return e.outdated
	case e.Label == evidence.Crown && state == evidence.Absent && !hasImplant && (ofReporter || lost(isImplant)):
		return "a crown needs a tooth or an implant"
	case ofReporter && e.Label == evidence.LesionRelated && state == evidence.Absent && !hasImplant:
		return "an absent tooth has no lesion at its root"
	case e.Label == evidence.LesionCloseToCanal && lost(atSamePlace(evidence.OsteolyticLesion)):
		return "its lesion has been rejected"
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
	case e.Label.Kind() == evidence.GlobalKind && lost(atSamePlace(evidence.Missing)):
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
	mayImply := f.Label == evidence.AtrophySevere &&
		(n.Label == evidence.AtrophyMandible || n.Label == evidence.AtrophyMaxilla)
	return settles(n, f) || mayImply && (n.Side == "" || f.Side == "" || n.Side == f.Side) ||
		n.Label == f.Label && denied.Position() == 0 && f.Laterality() == ""
}

// settles reports whether a negative rules a finding out.
func settles(n evidence.Negative, f evidence.Finding) bool {
	denied := evidence.Finding{Label: n.Label, Tooth: n.Tooth, Side: n.Side}
	implied := nearCanal(n.Label) && nearCanal(f.Label) ||
		n.Label == evidence.OsteolyticLesion && f.Label == evidence.LesionRelated
	return (n.Label == f.Label || implied) && (denied.Position() == 0 || denied.Position() == f.Position()) &&
		(denied.Laterality() == "" || denied.Laterality() == f.Laterality())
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
