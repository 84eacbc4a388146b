package report

import (
	"cmp"
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
)

// Check returns a *Mismatch unless a report makes exactly the claims of the record's draft: its
// findings, denials and measurements, what was not assessed and why, the caveats and the notice.
// Under a section's heading stand that section's claims; the others may come in any order.
func Check(record evidence.Record, text string) error {
	g := newGuard(record)
	parts := map[string][]passage{}
	for _, p := range partsOf(text) {
		parts[p.title] = append(parts[p.title], p.passages...)
	}
	var unheaded []string
	for _, title := range titles {
		if passages, ok := parts[title]; ok {
			g.compare(text, title, passages, title)
		} else {
			unheaded = append(unheaded, title)
		}
	}
	g.compare(text, "", parts[""], unheaded...)
	return g.verdict()
}

// CheckSection is Check for one section, with or without its heading. It returns the text's
// sentences, each with the findings that it states.
func CheckSection(record evidence.Record, title, text string) (Section, error) {
	g := newGuard(record)
	if !slices.ContainsFunc(g.draft.Sections, func(s Section) bool { return s.Title == title }) {
		g.fault("", "the draft has no section %q", title)
		return Section{}, g.verdict()
	}
	var passages []passage
	for _, p := range partsOf(text) {
		if passages = append(passages, p.passages...); p.title != "" && p.title != title {
			g.fault(title, "holds the heading %q", p.title)
		}
	}
	statements, assertions := g.compare(text, title, passages, title)
	if err := g.verdict(); err != nil {
		return Section{}, err
	}
	section := Section{Title: title}
	for i, s := range statements {
		sentence := Sentence{Text: s.text}
		for _, a := range filter(assertions, func(a *assertion) bool { return a.sentence == i }) {
			sentence.Teeth = sorted(append(sentence.Teeth, a.teeth...))
			sentence.Findings = sorted(append(sentence.Findings, g.findingsOf(title, a)...))
		}
		section.Sentences = append(section.Sentences, sentence)
	}
	return section, nil
}

// A guard compares texts with one record's draft, which it reads as it reads them.
type guard struct {
	record   evidence.Record
	draft    Report
	reasons  *lexicon
	verbatim map[string]bool // the draft's sentences that are free text, such as the model's validation
	problems []string
}

func newGuard(record evidence.Record) *guard {
	draft := Render(record)
	return &guard{record: record, draft: draft, reasons: reasonsIn(draft.Text()), verbatim: map[string]bool{}}
}

func (g *guard) fault(title, format string, values ...any) {
	problem := pick(title != "", title+": ", "") + fmt.Sprintf(format, values...)
	if !slices.Contains(g.problems, problem) {
		g.problems = append(g.problems, problem)
	}
}

func (g *guard) verdict() error {
	const most = 20
	if len(g.problems) == 0 {
		return nil
	} else if len(g.problems) > most {
		g.problems = append(g.problems[:most], fmt.Sprintf("and %d more", len(g.problems)-most))
	}
	return &Mismatch{g.problems}
}

// drafted reads a sentence of the draft.
func (g *guard) drafted(title string, sentence Sentence) []*assertion {
	text := sentence.Text
	statements := statementsOf(text, passages(text), g.reasons, g.verbatim)
	assertions, err := read(text, title, statements)
	if err == nil && !slices.ContainsFunc(statements, func(s statement) bool { return s.err != nil }) {
		return assertions
	}
	for _, p := range passages(text) {
		g.verbatim[wording(text, p.span)] = true
	}
	assertions, _ = read(text, title, statementsOf(text, passages(text), g.reasons, g.verbatim))
	return assertions
}

// compare checks some passages against the draft's sections.
func (g *guard) compare(text, title string, passages []passage, sections ...string) ([]statement, []*assertion) {
	allowed, required := map[fact]int{}, map[fact]int{}
	for _, section := range g.draft.Sections {
		if !slices.Contains(sections, section.Title) {
			continue
		}
		for _, sentence := range section.Sentences {
			assertions := g.drafted(section.Title, sentence)
			tallyFacts(allowed, assertions)
			// Without a heading of its own, the impression need not repeat the findings.
			if title != "" || section.Title != Impression || sentence.Findings == nil && sentence.Teeth == nil && len(assertions) > 0 && assertions[0].label.Kind() == 0 {
				tallyFacts(required, assertions)
			}
		}
	}

	statements := statementsOf(text, passages, g.reasons, g.verbatim)
	assertions, err := read(text, title, statements)
	for _, s := range statements {
		if s.err != nil {
			g.fault(title, "%v, in %q", s.err, shortened(s.text))
			err = cmp.Or(err, s.err)
		}
	}
	if err != nil {
		if !slices.ContainsFunc(statements, func(s statement) bool { return s.err != nil }) {
			g.fault(title, "%v", err)
		}
		return nil, nil
	}
	for _, a := range assertions {
		if a.label == evidence.AtrophySevere && a.jaw != "" && g.isAtrophic(Maxilla) && g.isAtrophic(Mandible) {
			g.fault(title, "says in which jaw the atrophy is severe, which the record does not")
		}
	}
	stated := tallyFacts(nil, assertions)
	for _, f := range sortedFacts(stated) {
		if allowed[f] == 0 {
			g.fault(title, "states %v, which the record does not%s", f, pick(title != "", " here", ""))
		} else if f.count > 0 && stated[f] > allowed[f] {
			g.fault(title, "states %v once more than the record", f)
		}
	}
	for _, f := range sortedFacts(required) {
		if stated[f] == 0 || f.count > 0 && stated[f] < required[f] {
			g.fault(title, "does not state %v", f)
		}
	}
	return statements, assertions
}

func shortened(sentence string) string {
	const longest = 120
	if letters := []rune(sentence); len(letters) > longest {
		return string(letters[:longest]) + "…"
	}
	return sentence
}

func (g *guard) isAtrophic(jaw string) bool {
	return slices.ContainsFunc(g.record.Findings, func(f evidence.Finding) bool {
		return f.Label == evidence.AtrophyMaxilla && jaw == Maxilla || f.Label == evidence.AtrophyMandible && jaw == Mandible
	})
}

// findingsOf lists the findings that the draft cites for what an assertion says.
func (g *guard) findingsOf(title string, a *assertion) []string {
	var cited []string
	for _, section := range filter(g.draft.Sections, func(s Section) bool { return s.Title == title }) {
		for _, sentence := range section.Sentences {
			if sentence.Findings == nil {
				continue
			}
			drafted := tallyFacts(nil, g.drafted(title, sentence))
			if slices.ContainsFunc(a.facts(), func(f fact) bool { return drafted[f] > 0 }) {
				cited = append(cited, sentence.Findings...)
			}
		}
	}
	return filter(cited, func(id string) bool {
		return slices.ContainsFunc(g.record.Findings, func(f evidence.Finding) bool {
			return f.ID == id && (f.Position() == 0 || slices.Contains(a.teeth, f.Position()))
		})
	})
}
