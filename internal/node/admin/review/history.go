package review

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"time"

	"dentinel/pipeline/evidence"
)

// A step is an edit with its author. A review is stored as its steps, and replayed on the model's record.
type step struct {
	Edit
	By Person `json:"by"`
	// ID is that of what the step adds, so that it stays the same when an earlier step is undone.
	ID string `json:"id,omitempty"`
	// Name says what the step does. Subjects are what it changes: positions, findings, labels and so on.
	Name     string   `json:"name,omitempty"`
	Subjects []string `json:"subjects,omitempty"`
	// Follows holds what was measured again when a canal was redrawn.
	Follows []follow `json:"follows,omitempty"`
}

// meets reports whether two steps change the same thing. The first release did not record what a step changes.
func (s step) meets(other step) bool {
	return s.Subjects == nil || other.Subjects == nil ||
		slices.ContainsFunc(s.Subjects, func(subject string) bool { return slices.Contains(other.Subjects, subject) })
}

func (s step) name() string { return cmp.Or(s.Name, string(s.Op)) }

// A history is what is stored of a review: in the index until it is signed, and then in ReviewFile.
type history struct {
	Steps []step `json:"edits"`
	// Undone are the steps that their authors can redo, the latest last.
	Undone []step     `json:"undone,omitempty"`
	Editor string     `json:"editor,omitempty"`
	Edited time.Time  `json:"edited,omitzero"`
	Signed *Signature `json:"signed,omitempty"`
	// Unchanged is set if all of an amendment has been undone. The worklist's query reads it.
	Unchanged bool `json:"unchanged,omitempty"`
}

// shared counts the steps at the start of two histories that are the same.
func (h history) shared(other history) (n int) {
	for n < min(len(h.Steps), len(other.Steps)) && h.Steps[n].By == other.Steps[n].By &&
		reflect.DeepEqual(h.Steps[n].Edit, other.Steps[n].Edit) {
		n++
	}
	return n
}

const maxSteps = 2000

// An editor makes edits to a history.
type editor struct {
	history
	machine evidence.Record
	// fixed is the number of steps that were signed, and so cannot be undone.
	fixed  int
	labels labelSource
}

// edit returns the history after one more edit, or says why it cannot be made.
func (e editor) edit(next step) (history, error) {
	e.Steps, e.Undone = slices.Clone(e.Steps), slices.Clone(e.Undone)
	switch next.Op {
	case Undo:
		return e.undo(next.By)
	case Redo:
		i := lastOf(e.Undone, next.By.Account)
		if i < 0 {
			return e.history, invalid("you have nothing to redo")
		}
		next = e.Undone[i]
		e.Undone = slices.Delete(e.Undone, i, i+1)
	default:
		var err error
		if next.Edit, err = next.cleaned(); err != nil {
			return e.history, err
		}
		if next.Op == Impression {
			// Saving a colleague's words unchanged must not make them one's own.
			if next.Text == replay(e.machine, e.Steps).impression.Text {
				return e.history, nil
			}
			// A page saves again and again while somebody types.
			if last := len(e.Steps) - 1; last >= e.fixed && e.Steps[last].Op == Impression && e.Steps[last].By == next.By {
				e.Steps = e.Steps[:last]
			}
		}
		e.Undone = slices.DeleteFunc(e.Undone, func(s step) bool { return s.By.Account == next.By.Account })
	}
	if len(e.Steps) >= maxSteps {
		return e.history, invalid("a report takes at most %d edits; undo some, or analyse the scan again", maxSteps)
	}
	c := replay(e.machine, e.Steps)
	c.reserve(e.Undone)
	if err := c.apply(&next, e.labels); err != nil {
		return e.history, err
	}
	e.Steps = append(e.Steps, next)
	e.Undone = slices.DeleteFunc(e.Undone, func(s step) bool { return s.By.Account != next.By.Account && s.meets(next) })
	return e.history, nil
}

func lastOf(steps []step, account string) int {
	for i, s := range slices.Backward(steps) {
		if s.By.Account == account {
			return i
		}
	}
	return -1
}

// undo refuses if a colleague has built on the step. After a renumbering, their edit would move to another tooth.
func (e editor) undo(by Person) (history, error) {
	i := lastOf(e.Steps, by.Account)
	if i < e.fixed {
		return e.history, invalid("you have nothing to undo")
	}
	if later := slices.IndexFunc(e.Steps[i+1:], e.Steps[i].meets); later >= 0 {
		return e.history, invalid("%s has changed the same thing since, so it cannot be undone; correct it instead",
			e.Steps[i+1+later].By.name())
	}
	inOrder := replay(e.machine, e.Steps).disorder() == nil
	e.Undone = append(e.Undone, e.Steps[i])
	e.Steps = slices.Delete(e.Steps, i, i+1)
	if inOrder {
		return e.history, replay(e.machine, e.Steps).disorder()
	}
	return e.history, nil
}

// lastNames returns the name of each account's last step.
func lastNames(steps []step) map[string]string {
	names := map[string]string{}
	for _, s := range steps {
		names[s.By.Account] = s.name()
	}
	return names
}

// replay applies steps that were valid when they were made. Those of the first release get their IDs here.
func replay(machine evidence.Record, steps []step) *correction {
	return replayWith(machine, steps, func(*correction, step) {})
}

func replayWith(machine evidence.Record, steps []step, after func(*correction, step)) *correction {
	c := newCorrection(machine)
	c.reserve(steps)
	for i := range steps {
		_ = c.change(&steps[i])
		after(c, steps[i])
	}
	return c
}

// reserve keeps the IDs of some steps from being given out again.
func (c *correction) reserve(steps []step) {
	for _, s := range steps {
		var number int
		_, _ = fmt.Sscanf(s.ID, "r%d", &number) // Most steps have none.
		c.lastID = max(c.lastID, number)
	}
}

// idOf returns the ID of what a step adds.
func (c *correction) idOf(s *step) string {
	if s.ID == "" {
		c.lastID++
		s.ID = fmt.Sprint("r", c.lastID)
	}
	return s.ID
}
