package review

import (
	"slices"
	"strings"
	"testing"
	"time"

	"dentinel/internal/testkit/must"
	"dentinel/pipeline/evidence"
)

func (e *editor) do(by Person, edits ...Edit) error {
	for _, edit := range edits {
		h, err := e.edit(step{Edit: edit, By: by})
		if err != nil {
			return err
		}
		e.history = h
	}
	return nil
}

func (e *editor) text(earlier history) string {
	c := creditOf(e.machine, e.Steps)
	record, _ := c.record()
	return c.report(record, bob, earlier).Text()
}

func wantText(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if not, isDenied := strings.CutPrefix(want, "not "); strings.Contains(text, not) == isDenied {
			t.Errorf("want %q in:\n%s", want, text)
		}
	}
}

func TestUndoTakesBackOnlyOnesOwnStep(t *testing.T) {
	e := &editor{machine: machine()}
	must.Do(e.do(ann, Edit{Op: Add, Label: evidence.Caries, Tooth: 11}))
	must.Do(e.do(bob, Edit{Op: Add, Label: evidence.Caries, Tooth: 12}, Edit{Op: Renumber, Finding: "r2", To: 13},
		Edit{Op: Impression, Text: "Mine."}))
	if got := lastNames(e.Steps); got["ann"] != "add caries at 11" || got["bob"] != "write the impression" {
		t.Errorf("the last steps are named %v", got)
	}
	must.Do(e.do(ann, Edit{Op: Undo}))
	wantText(t, e.text(history{}), "Tooth 13 shows caries", "Written by bob: Mine.", "not 11 shows", "not 11 and")
	if err := e.do(ann, Edit{Op: Undo}); err == nil {
		t.Error("a colleague's step was undone")
	}
	must.Do(e.do(bob, Edit{Op: Add, Label: evidence.Caries, Tooth: 21}))
	must.Do(e.do(ann, Edit{Op: Redo}))
	wantText(t, e.text(history{}), "Teeth 11, 13 and 21 show caries",
		"Added or corrected by Dr Ann Lee: Tooth 11 shows", "Added or corrected by bob: Tooth 13 shows")
}

func TestAStepThatAColleagueHasBuiltOnStays(t *testing.T) {
	e := &editor{machine: machine()}
	must.Do(e.do(ann, Edit{Op: Renumber, Tooth: 37, To: 36}))
	must.Do(e.do(bob, Edit{Op: Add, Label: evidence.Caries, Tooth: 36}))
	if err := e.do(ann, Edit{Op: Undo}); err == nil || !strings.Contains(err.Error(), "bob has changed the same") {
		t.Errorf("got %v", err)
	}

	must.Do(e.do(ann, Edit{Op: Impression, Text: "Hers."}, Edit{Op: Undo}))
	must.Do(e.do(bob, Edit{Op: Impression, Text: "His."}))
	if err := e.do(ann, Edit{Op: Redo}); err == nil {
		t.Error("a redo has overwritten a colleague's impression")
	}
}

func TestAnAmendmentKeepsWhatWasSignedAndCreditsEachChange(t *testing.T) {
	e := &editor{machine: machine()}
	must.Do(e.do(ann, Edit{Op: Add, Label: evidence.Caries, Tooth: 11}, Edit{Op: Impression, Text: "Signed."}))
	signed := history{Steps: slices.Clone(e.Steps), Signed: &Signature{ann, time.Date(2030, 5, 6, 7, 8, 0, 0, time.UTC)}}
	e.fixed = len(e.Steps)

	must.Do(e.do(ann, Edit{Op: Impression, Text: "Signed.\nOne more line."}, Edit{Op: Undo}))
	if err := e.do(ann, Edit{Op: Undo}); err == nil || replay(e.machine, e.Steps).impression.Text != "Signed." {
		t.Errorf("undo went past the signature: %v", err)
	}
	must.Do(
		e.do(bob, Edit{Op: Impression, Text: "Signed.\nSee 48."}, Edit{Op: SetState, Tooth: 37, State: evidence.Absent}),
	)
	wantText(t, e.text(signed), "(VERIFIED), AMENDED\n\nAmendment:\nThis report replaces the one signed by Dr Ann Lee on "+
		"6 May 2030 at 07:08.\nWithdrawn by bob: Tooth 37 is present.\n"+
		"Withdrawn by bob: Tooth 37 has a coronal restoration.\n"+
		"Added or corrected by bob: Tooth 37 is missing.\nAdded or corrected by bob: See 48.\n\n",
		"Written by Dr Ann Lee: Signed.\nWritten by bob: See 48.", "Added or corrected by Dr Ann Lee: Tooth 11 shows caries.")
}

func TestAThirdMolarNearTheCanalCountsOnce(t *testing.T) {
	c := corrected(t, Edit{Op: Reject, Finding: "near48"})
	rejected := 0
	for _, rate := range c.rates() {
		rejected += rate.Rejected
	}
	if changes := creditOf(
		machine(),
		[]step{{Edit: Edit{Op: Reject, Finding: "near"}, By: ann}},
	).since(nil); rejected != 1 ||
		len(changes) != 1 {
		t.Errorf("it is rejected %d times, and the changes are %+v", rejected, changes)
	}
}
