package review

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"dentinel/pipeline/evidence"
)

// Op is a kind of edit.
type Op string

// The edits, with the fields of Edit that each uses.
const (
	Accept     Op = "accept"     // Finding
	Reject     Op = "reject"     // Finding
	Reopen     Op = "reopen"     // Finding, which becomes undecided
	Add        Op = "add"        // Label, with a Tooth, a Side or neither; for an impaction, Details
	Renumber   Op = "renumber"   // Tooth and To, which trade places; or one Finding, which moves To a position
	SetState   Op = "state"      // Tooth, State
	Impression Op = "impression" // Text
	Undo       Op = "undo"       // takes back the last edit
)

// Edit is one thing that a reporter does.
type Edit struct {
	Op      Op             `json:"op"`
	Finding string         `json:"finding,omitempty"`
	Label   evidence.Label `json:"label,omitempty"`
	Tooth   evidence.FDI   `json:"tooth,omitempty"`
	Side    evidence.Side  `json:"side,omitempty"`
	To      evidence.FDI   `json:"to,omitempty"`
	State   evidence.State `json:"state,omitempty"`
	Text    string         `json:"text,omitempty"`

	Details map[string]string `json:"details,omitempty"`
}

// A step is an edit with its author. A review is stored as its steps, and replayed on the model's record.
type step struct {
	Edit
	By Person `json:"by"`
}

func (s step) equal(other step) bool { return reflect.DeepEqual(s, other) }

// The limits of one review.
const (
	maxSteps      = 2000
	MaxImpression = 4000 // characters
)

// extend returns the steps after one more edit, or says why it cannot be made.
func extend(machine evidence.Record, steps []step, next step) ([]step, error) {
	last := len(steps) - 1
	switch {
	case next.Op == Undo && last < 0:
		return nil, invalid("there is nothing to undo")
	case next.Op == Undo:
		return steps[:last], nil
	case len(steps) >= maxSteps:
		return nil, invalid("a report takes at most %d edits; undo some, or analyse the scan again", maxSteps)
	case next.Op == Impression:
		if utf8.RuneCountInString(next.Text) > 2*MaxImpression {
			return nil, errLongImpression
		}
		if next.Text = cleanText(next.Text); utf8.RuneCountInString(next.Text) > MaxImpression {
			return nil, errLongImpression
		}
		// Saving a colleague's words unchanged must not make them one's own.
		if next.Text == replay(machine, steps).impression.Text {
			return steps, nil
		}
		if last >= 0 && steps[last].Op == Impression && steps[last].By == next.By {
			steps = steps[:last] // A page saves again and again while somebody types.
		}
	default:
		next.Text = ""
	}
	return append(slices.Clone(steps), next), replay(machine, steps).apply(next)
}

var errLongImpression = invalid("an impression takes at most %d characters; shorten it", MaxImpression)

// cleanText keeps line breaks, and drops what would not show or would reorder the text around it.
func cleanText(text string) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\t", " ").Replace(strings.ToValidUTF8(text, ""))
	return strings.TrimSpace(strings.Map(func(r rune) rune {
		if r != '\n' && unicode.IsControl(r) || r == '\uFEFF' || r >= '\u202A' && r <= '\u202E' {
			return -1
		}
		return r
	}, text))
}

// replay applies steps that were valid when they were made.
func replay(machine evidence.Record, steps []step) *correction {
	c := newCorrection(machine)
	for _, s := range steps {
		_ = c.change(s)
	}
	return c
}

// apply makes an edit, and refuses one whose finding the rest of the record would rule out at once.
func (c *correction) apply(s step) error {
	count := len(c.entries)
	if err := c.change(s); err != nil {
		return err
	}
	_, items := c.result()
	for i, item := range items {
		if item.Verdict == Dropped && (i >= count || s.Op == Renumber && item.ID == s.Finding) {
			return invalid("%s; first correct that, or the tooth's state", item.Note)
		}
	}
	return nil
}

func (c *correction) change(s step) error {
	switch s.Op {
	case Accept:
		return c.decide(s.Finding, Accepted)
	case Reject:
		return c.decide(s.Finding, Rejected)
	case Reopen:
		return c.decide(s.Finding, Undecided)
	case Add:
		return c.add(evidence.Finding{Label: s.Label, Tooth: s.Tooth, Side: s.Side, Details: s.Details})
	case Renumber:
		if s.Finding != "" {
			return c.move(s.Finding, s.To)
		}
		return c.swap(s.Tooth, s.To)
	case SetState:
		return c.setState(s.Tooth, s.State)
	case Impression:
		if c.impression = (Words{}); s.Text != "" {
			c.impression = Words{s.Text, s.By.name()}
		}
		return nil
	}
	return invalid("there is no edit %.40q; use accept, reject, reopen, add, renumber, state, impression or undo", s.Op)
}

func checkPositions(positions ...evidence.FDI) error {
	for _, position := range positions {
		if !position.Valid() {
			return invalid("%d is no permanent tooth; give an FDI number from 11-18, 21-28, 31-38 or 41-48", position)
		}
	}
	return nil
}

func (c *correction) find(id string) (*entry, error) {
	if i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.ID == id }); i >= 0 && id != "" {
		return c.entries[i], nil
	}
	return nil, invalid("the report has no finding %.40q; load it again", id)
}

func (c *correction) decide(id string, verdict Verdict) error {
	chosen, err := c.find(id)
	if err != nil {
		return err
	}
	if chosen.Label == evidence.Missing && chosen.position.Valid() {
		// That a tooth is not missing does not show that it is there: it may be out of view.
		if verdict != Rejected {
			c.states[chosen.position] = evidence.Absent
		} else if c.states[chosen.position] == evidence.Absent {
			c.states[chosen.position] = evidence.NotAssessed
		}
	}
	for _, e := range c.entries {
		// The report states a lesion's two labels in one sentence, so a verdict on that sentence holds for both.
		if e == chosen || e.duplicates(chosen) || e.Repeats(chosen.Finding) {
			e.verdict, e.bare = verdict, false
		}
	}
	return nil
}

func (c *correction) add(f evidence.Finding) error {
	if f.Label.Tooth() != 0 {
		f = evidence.Finding{Label: evidence.ToothCloseToCanal, Tooth: f.Label.Tooth()}
	}
	if err := cmp.Or(checkPlace(f), checkDetails(f)); err != nil {
		return err
	}
	if f.Side = f.Laterality(); f.Tooth != 0 {
		f.Side = ""
	}
	for _, e := range c.entries {
		if e.Label != f.Label || e.position != f.Tooth || f.Tooth == 0 && e.Laterality() != f.Side {
			continue
		}
		if e.verdict != Rejected && len(f.Details) == 0 {
			return invalid("the report has that finding already")
		}
		// Rejecting a finding and adding it again is how a reporter keeps it without a wrong measurement.
		err := c.decide(e.ID, Accepted)
		e.described = f.Details
		for _, other := range c.entries {
			other.bare = other.bare || other == e || other.duplicates(e) || other.Repeats(e.Finding)
		}
		return err
	}
	if f.Label == evidence.Missing && f.Tooth != 0 {
		return c.setState(f.Tooth, evidence.Absent)
	}
	for _, e := range c.entries {
		if e.Label == f.Label.Rival() {
			e.verdict = Rejected
		}
	}
	c.append(f)
	return nil
}

func checkPlace(f evidence.Finding) error {
	ofTooth := f.Label.Kind() == evidence.ToothKind || f.Label == evidence.ToothCloseToCanal
	switch {
	case f.Label.Kind() == 0:
		return invalid("there is no label %.40q; spell it as evidence.json does, such as %s", f.Label, evidence.Implant)
	case f.Side != "" && f.Side != evidence.Left && f.Side != evidence.Right:
		return invalid("there is no side %.40q; use left or right", f.Side)
	case f.Side != "" && f.Side != f.Laterality():
		return invalid("that finding cannot lie on the %s; leave the side out", f.Side)
	case f.Tooth != 0 && !ofTooth:
		return invalid("%q is not a finding of one tooth; leave the tooth out", f.Label.Name())
	case f.Label == evidence.ToothCloseToCanal && f.Tooth.Upper():
		return invalid("an upper tooth cannot lie close to the mandibular canal; check the number")
	case f.Tooth == 0 && f.Side == "" && ofTooth:
		return invalid("%q needs a tooth, or a side if the number is in doubt", f.Label.Name())
	case f.Tooth != 0:
		return checkPositions(f.Tooth)
	}
	return nil
}

func (c *correction) append(f evidence.Finding) {
	f.ID, f.Source = fmt.Sprint("r", len(c.entries)-len(c.machine.Findings)+1), evidence.Reporter
	c.entries = append(c.entries, &entry{
		Finding: f, position: f.Tooth, verdict: Undecided, added: true, described: f.Details,
	})
}

// move gives one finding another position, or its first.
func (c *correction) move(id string, to evidence.FDI) error {
	chosen, err := c.find(id)
	if err != nil {
		return err
	}
	if err := checkPositions(to); err != nil {
		return err
	}
	switch {
	case chosen.Label == evidence.Missing:
		return invalid("a gap cannot move by itself; renumber the tooth beside it, or set the states of both positions")
	case chosen.Label.Kind() != evidence.ToothKind && !nearCanal(chosen.Label):
		return invalid("%q is not a finding of one tooth", chosen.Label.Name())
	case slices.ContainsFunc(c.entries, func(e *entry) bool {
		return e.Label == chosen.Label && e.position == to && e.verdict != Rejected
	}):
		return invalid("position %d has that finding already", to)
	}
	for _, e := range c.entries {
		if e != chosen && e.duplicates(chosen) {
			e.position = to
		}
	}
	chosen.position = to
	return nil
}

// swap exchanges two positions, with their teeth and findings.
func (c *correction) swap(a, b evidence.FDI) error {
	if err := checkPositions(a, b); err != nil {
		return err
	}
	if a == b {
		return invalid("that is its number already; give another")
	}
	bothGaps := c.states[a] == evidence.Absent && c.states[b] == evidence.Absent
	for _, e := range c.entries {
		if (e.position == a || e.position == b) && (!bothGaps || e.Label != evidence.Missing) {
			e.position = a + b - e.position
		}
	}
	c.states[a], c.states[b] = c.states[b], c.states[a]
	c.origins[a], c.origins[b] = c.origins[b], c.origins[a]
	return nil
}

func (c *correction) setState(position evidence.FDI, state evidence.State) error {
	if err := checkPositions(position); err != nil {
		return err
	}
	if state != evidence.Present && state != evidence.Absent && state != evidence.NotAssessed {
		return invalid("there is no state %.40q; use present, absent or not_assessed", state)
	}
	c.states[position] = state
	stated := false
	for _, e := range c.entries {
		if e.Label == evidence.Missing && e.position == position {
			if e.verdict, stated = Rejected, true; state == evidence.Absent {
				e.verdict = Accepted
			}
		}
	}
	if state == evidence.Absent && !stated {
		c.append(evidence.Finding{Label: evidence.Missing, Tooth: position})
	}
	return nil
}
