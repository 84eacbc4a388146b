package review

import (
	"cmp"
	"fmt"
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
	Reject     Op = "reject"     // Finding, which may also be a remark's ID
	Reopen     Op = "reopen"     // Finding, which becomes undecided
	Add        Op = "add"        // Label, with a Tooth, a Side or neither; for an impaction, Details
	Renumber   Op = "renumber"   // Tooth and To, which trade places; or one Finding, which moves To a position
	SetState   Op = "state"      // Tooth, State
	Impression Op = "impression" // Text
	Deny       Op = "deny"       // Label, with a Tooth, a Side or neither
	Read       Op = "read"       // Region, Normal
	Note       Op = "note"       // Text and Jaw, with an Image and its At; or with a Finding, which is reworded
	Measure    Op = "measure"    // Finding, Measurement, Line
	Redraw     Op = "canal"      // Line, from a place on the canal to where that belongs
	Undo       Op = "undo"       // takes back the reporter's own last edit
	Redo       Op = "redo"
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
	// Transposed allows a Renumber that leaves the teeth out of their usual order.
	Transposed bool `json:"transposed,omitempty"`

	Region      evidence.Region   `json:"region,omitempty"`
	Normal      bool              `json:"normal,omitempty"`
	Jaw         string            `json:"jaw,omitempty"`
	Image       []byte            `json:"image,omitempty"` // a JPEG file
	At          *evidence.Point   `json:"at_mm,omitempty"`
	Measurement string            `json:"measurement,omitempty"`
	Line        *evidence.Caliper `json:"line,omitempty"`
}

// MaxText is the most characters that an impression or a note may have.
const MaxText = 4000

var errLongText = invalid("a text takes at most %d characters; shorten it", MaxText)

// cleaned returns an edit without the text, image and region that its kind has no use for.
func (e Edit) cleaned() (Edit, error) {
	if e.Op != Read {
		e.Region = ""
	}
	if e.Op != Note || len(e.Image) == 0 {
		e.Image, e.At = nil, nil
	} else if err := checkKeyImage(e.Image); err != nil {
		return e, err
	}
	if e.Op != Impression && e.Op != Note {
		e.Text = ""
	}
	if e.Text = cleanText(e.Text); utf8.RuneCountInString(e.Text) > MaxText {
		return e, errLongText
	}
	return e, nil
}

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

// apply makes a new edit, and completes its step. It refuses one that the rest of the record would rule out at once.
func (c *correction) apply(s *step, labels labelSource) error {
	chosen, _ := c.find(s.Finding)
	switch s.Op {
	case Reject:
		// Taking back a gap that a reporter made restores the model's tooth. The first release left it unknown, so the
		// step says which it means.
		if s.State = ""; chosen != nil && chosen.Label == evidence.Missing &&
			c.machine.Teeth[c.origins[chosen.position]].State == evidence.Present {
			s.State = evidence.Present
		}
	case Redraw:
		if err := c.planRedraw(s, labels); err != nil {
			return err
		}
	}
	s.Name, s.Subjects = c.describe(*s, chosen)
	count, inOrder := len(c.entries), c.disorder() == nil
	if err := c.change(s); err != nil {
		return err
	}
	if s.ID != "" {
		s.Subjects = append(s.Subjects, s.ID)
	}
	record, items := c.result()
	for i, item := range items {
		if item.Verdict == Dropped && (i >= count && s.Op == Add || s.Op == Renumber && item.ID == s.Finding) {
			return invalid("%s; first correct that, or the tooth's state", item.Note)
		}
	}
	switch {
	case s.Op == Deny:
		return checkDenial(c.remarks[len(c.remarks)-1].negative(), record)
	case s.Op == Read && !c.remarks[len(c.remarks)-1].stands(record):
		return invalid("the report says that the condyles are not in the scan; first reject that")
	case inOrder:
		return c.disorder()
	}
	return nil
}

func (c *correction) change(s *step) error {
	switch s.Op {
	case Accept:
		return c.decide(s.Finding, Accepted)
	case Reject:
		return c.reject(s)
	case Reopen:
		return c.decide(s.Finding, Undecided)
	case Add:
		return c.add(s)
	case Renumber:
		return c.renumber(s)
	case SetState:
		return c.setState(s, s.State)
	case Impression:
		c.write(s.Text, s.By.name())
		return nil
	case Deny:
		return c.deny(s)
	case Read:
		return c.read(s)
	case Note:
		return c.note(s)
	case Measure:
		return c.measure(s)
	case Redraw:
		return c.redraw(s)
	}
	return invalid("there is no edit %.40q; use accept, reject, reopen, add, renumber, state, impression, deny, read, "+
		"note, measure, canal, undo or redo", s.Op)
}

// describe names a step that is about to be made, and lists what it changes. Chosen is its finding, or nil.
func (c *correction) describe(s step, chosen *entry) (name string, subjects []string) {
	f := evidence.Finding{Label: s.Label, Tooth: s.Tooth}
	if chosen != nil {
		f = evidence.Finding{Label: chosen.Label, Tooth: chosen.position}
	}
	what := strings.ToLower(f.Label.Name())
	if f.Tooth != 0 {
		what += fmt.Sprint(" at ", f.Tooth)
	}
	subjects = []string{s.Finding}
	for _, position := range []evidence.FDI{f.Position(), s.To} {
		if position != 0 {
			subjects = append(subjects, fmt.Sprint(position))
		}
	}
	if f.Position() == 0 {
		subjects = append(subjects, string(f.Label))
	}
	switch name = string(s.Op) + " " + cmp.Or(what, "a remark"); s.Op {
	case Renumber:
		name = fmt.Sprintf("renumber %s as %d", strings.TrimPrefix(what, " at "), s.To)
	case SetState:
		name = fmt.Sprintf("set %d %s", s.Tooth, strings.ReplaceAll(string(s.State), "_", " "))
	case Impression:
		name, subjects = "write the impression", []string{string(s.Op)}
	case Read:
		name, subjects = "mark the "+s.Region.Name()+" as read", []string{string(s.Region)}
	case Note:
		name = "write a finding"
	case Redraw:
		name, subjects = "redraw the "+string(s.Side)+" canal", []string{"canal " + string(s.Side)}
		for _, position := range evidence.Positions()[16:] {
			if position.Side() == s.Side {
				subjects = append(subjects, fmt.Sprint(position))
			}
		}
	}
	return name, slices.DeleteFunc(subjects, func(subject string) bool { return subject == "" })
}
