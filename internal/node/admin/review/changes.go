package review

import (
	"fmt"
	"maps"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Change is one way in which a report differs from the draft or the signed report that its review began with.
type Change struct {
	Text   string `json:"text"`
	Author string `json:"author"`
	// Withdrawn is set if the text no longer holds. Note then says why, unless it was rejected or changed.
	Withdrawn bool   `json:"withdrawn,omitempty"`
	Note      string `json:"note,omitempty"`

	own bool // The text is in a reporter's words, which carry their name wherever they stand.
}

// A statement is one thing that a corrected record says. Its key stays the same when its words change.
type statement struct {
	key, text string
	// unsaid holds what can change without changing the words.
	unsaid string
	own    bool
}

func (c *correction) statements() (said []statement) {
	record, items := c.result()
	for _, position := range evidence.Positions() {
		if origin := c.origins[position]; record.Teeth[position].State == evidence.Present {
			said = append(
				said,
				statement{key: fmt.Sprint("tooth ", position), text: fmt.Sprintf("Tooth %d is present.", position)},
			)
			if origin != position && c.machine.Teeth[origin].State == evidence.Present {
				said = append(said, statement{
					key: fmt.Sprint(
						"number ",
						origin,
					),
					text: fmt.Sprintf("The tooth first numbered %d is tooth %d.", origin, position),
				})
			}
		}
	}
	for _, side := range []evidence.Side{evidence.Right, evidence.Left} {
		if pinned := c.canals[side].pinned; pinned != nil {
			said = append(said, statement{
				key: "canal " + string(side), text: "The line of the " + string(side) + " mandibular canal is redrawn.",
				unsaid: fmt.Sprint(pinned),
			})
		}
	}
	for i, item := range items {
		if !item.stands() || item.Repeats {
			continue
		}
		said = append(said, statement{key: item.ID, text: item.Text})
		for _, name := range slices.Sorted(maps.Keys(item.Calipers)) {
			if m := evidence.Measurement(name); m.ForPlanning() && item.Calipers[name] != c.entries[i].original.Calipers[name] {
				said = append(said, statement{
					key:  item.ID + " " + name,
					text: fmt.Sprintf("The %s in position %d is %.1f mm.", m.Words, item.Tooth, item.Measurements[name]),
				})
			}
		}
	}
	for _, r := range c.remarks {
		if r.stands(record) {
			said = append(said, statement{key: r.ID, text: r.Text, own: r.Op != Deny})
		}
	}
	for _, line := range c.lines {
		said = append(said, statement{key: "impression " + line.Text, text: line.Text, own: true})
	}
	return said
}

// differences lists what only one of two lists says.
func differences(before, after []statement) (withdrawn, added []statement) {
	return slices.DeleteFunc(slices.Clone(before), func(s statement) bool {
			return slices.ContainsFunc(after, func(t statement) bool { return t.key == s.key && t.text == s.text })
		}),
		slices.DeleteFunc(slices.Clone(after), func(s statement) bool { return slices.Contains(before, s) })
}

// A credit is a correction that knows who last changed each of its statements.
type credit struct {
	*correction
	said    []statement
	authors map[string]string // by key
}

func creditOf(machine evidence.Record, steps []step) credit {
	c := credit{said: newCorrection(machine).statements(), authors: map[string]string{}}
	c.correction = replayWith(machine, steps, func(now *correction, s step) {
		said := now.statements()
		withdrawn, added := differences(c.said, said)
		for _, changed := range append(withdrawn, added...) {
			c.authors[changed.key] = s.By.name()
		}
		c.said = said
	})
	return c
}

// since lists the changes from what some earlier steps gave.
func (c credit) since(earlier []step) (changes []Change) {
	_, items := c.result()
	withdrawn, added := differences(replay(c.machine, earlier).statements(), c.said)
	for _, s := range withdrawn {
		change := Change{Text: s.text, Author: c.authors[s.key], Withdrawn: true, own: s.own}
		if i := slices.IndexFunc(items, func(item Item) bool { return item.ID == s.key }); i >= 0 {
			change.Note = items[i].Note
		}
		changes = append(changes, change)
	}
	for _, s := range added {
		changes = append(changes, Change{Text: s.text, Author: c.authors[s.key], own: s.own})
	}
	return changes
}

// record is the corrected record, with the author of each finding that is not as the model made it.
func (c credit) record() (evidence.Record, []Item) {
	record, items := c.result()
	_, added := differences(newCorrection(c.machine).statements(), c.said)
	authorOf := func(f evidence.Finding) string {
		for _, s := range added {
			if s.key == f.ID ||
				slices.ContainsFunc(evidence.Measurements(), func(name string) bool { return s.key == f.ID+" "+name }) {
				return c.authors[s.key]
			}
		}
		return ""
	}
	for i := range items {
		items[i].Author = authorOf(items[i].Finding)
	}
	for i, f := range record.Findings {
		record.Findings[i].Author = authorOf(f)
	}
	return record, items
}

// report writes that of the record. It is a draft if signer is the zero Person, and an amendment if earlier is signed.
func (c credit) report(record evidence.Record, signer Person, earlier history) report.Report {
	review := report.Review{Reporter: signer.name(), Impression: c.lines}
	for _, change := range c.since(nil) {
		if !change.Withdrawn && !change.own {
			review.Corrections = append(review.Corrections, report.Sentence{Text: change.Text, Author: change.Author})
		}
	}
	if earlier.Signed != nil {
		review.Amends = earlier.Signed.By.name() + " on " + earlier.Signed.Time.Format("2 Jan 2006 at 15:04")
		for _, change := range c.since(earlier.Steps) {
			if s := (report.Sentence{Text: change.Text, Author: change.Author}); change.Withdrawn {
				review.Withdrawn = append(review.Withdrawn, s)
			} else {
				review.Added = append(review.Added, s)
			}
		}
	}
	return report.RenderReviewed(record, review)
}
