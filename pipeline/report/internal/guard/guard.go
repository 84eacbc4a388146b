// Package guard checks that a text makes exactly the claims of a draft. Its grammar is strict: it
// refuses a word that it does not know, and a sentence that could be read in two ways.
package guard

import (
	"cmp"
	"fmt"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A Style is what the guard needs to know of how the renderer writes drafts.
type Style struct {
	Title      string   // the first line of a draft
	Headings   []string // the titles of the sections, in their order
	Impression string   // the title of the section that repeats the findings
	// SectionOf returns the title of the section that states a finding.
	SectionOf func(evidence.Finding) string
	// Topic names a label in a message.
	Topic func(evidence.Label) string
	// IsCountable reports whether a draft says how many findings have a label.
	IsCountable func(evidence.Label) bool
}

// A Draft is a record with its rendered report.
type Draft struct {
	Record   evidence.Record
	Text     string
	Sections []Section
}

// A Section is a titled run of sentences.
type Section struct {
	Title     string
	Sentences []Sentence
}

// A Sentence has the IDs of the findings that it states, and the positions that it names.
type Sentence struct {
	Text     string
	Findings []string
	Teeth    []evidence.FDI
}

// Check lists the ways in which the claims of a whole report differ from those of a draft.
func (style *Style) Check(draft Draft, text string) (problems []string) {
	g := newGuard(style, draft)
	parts := map[string][]lex.Passage{}
	for _, p := range style.partsOf(text) {
		parts[p.title] = append(parts[p.title], p.passages...)
	}
	var unheaded []string
	for _, title := range style.Headings {
		if passages, ok := parts[title]; ok {
			g.compare(text, title, passages, title)
		} else {
			unheaded = append(unheaded, title)
		}
	}
	g.compare(text, "", parts[""], unheaded...)
	return g.verdict()
}

// CheckSection is like Check for one section. If it finds no problem, it returns the text's sentences.
func (style *Style) CheckSection(draft Draft, title, text string) (sentences []Sentence, problems []string) {
	g := newGuard(style, draft)
	if !slices.ContainsFunc(draft.Sections, func(s Section) bool { return s.Title == title }) {
		g.fault("", "the draft has no section %q", title)
		return nil, g.verdict()
	}
	var passages []lex.Passage
	for _, p := range style.partsOf(text) {
		if passages = append(passages, p.passages...); p.title != "" && p.title != title {
			g.fault(title, "holds the heading %q", p.title)
		}
	}
	statements, assertions := g.compare(text, title, passages, title)
	if problems := g.verdict(); problems != nil {
		return nil, problems
	}
	for i, s := range statements {
		sentence := Sentence{Text: s.text}
		for _, a := range lex.Filter(assertions, func(a *assertion) bool { return a.sentence == i }) {
			sentence.Teeth = lex.Sorted(append(sentence.Teeth, a.teeth...))
			sentence.Findings = lex.Sorted(append(sentence.Findings, g.findingsOf(title, a)...))
		}
		sentences = append(sentences, sentence)
	}
	return sentences, nil
}

// A guard compares texts with one record's draft. It reads the draft with the same grammar as the texts.
type guard struct {
	style    *Style
	draft    Draft
	reasons  *lex.Lexicon
	verbatim map[string]bool // the draft's sentences that are free text, such as the model's validation
	problems []string
}

func newGuard(style *Style, draft Draft) *guard {
	return &guard{style: style, draft: draft, reasons: reasonsIn(draft.Text), verbatim: map[string]bool{}}
}

func (g *guard) fault(title, format string, values ...any) {
	problem := lex.Pick(title != "", title+": ", "") + fmt.Sprintf(format, values...)
	if !slices.Contains(g.problems, problem) {
		g.problems = append(g.problems, problem)
	}
}

func (g *guard) verdict() []string {
	const most = 20
	if len(g.problems) > most {
		g.problems = append(g.problems[:most], fmt.Sprintf("and %d more", len(g.problems)-most))
	}
	return g.problems
}

// drafted reads a sentence of the draft. One that the grammar does not cover becomes a stock phrase,
// which a text must repeat word for word.
func (g *guard) drafted(title string, sentence Sentence) []*assertion {
	text := sentence.Text
	statements := statementsOf(text, lex.Passages(text), g.reasons, g.verbatim)
	assertions, err := g.style.read(text, title, statements)
	if err == nil && !slices.ContainsFunc(statements, func(s statement) bool { return s.err != nil }) {
		return assertions
	}
	for _, p := range lex.Passages(text) {
		g.verbatim[wording(text, p.Span)] = true
	}
	assertions, _ = g.style.read(text, title, statementsOf(text, lex.Passages(text), g.reasons, g.verbatim))
	return assertions
}

// compare notes each fact that some passages add to the draft's sections, and each that they leave out.
func (g *guard) compare(text, title string, passages []lex.Passage, sections ...string) ([]statement, []*assertion) {
	allowed, required := map[fact]int{}, map[fact]int{}
	for _, section := range g.draft.Sections {
		if !slices.Contains(sections, section.Title) {
			continue
		}
		for _, sentence := range section.Sentences {
			assertions := g.drafted(section.Title, sentence)
			tallyFacts(allowed, assertions)
			// Without a heading of its own, the impression need not repeat the findings.
			if title != "" || section.Title != g.style.Impression ||
				sentence.Findings == nil && sentence.Teeth == nil && len(assertions) > 0 && assertions[0].label() == "" {
				tallyFacts(required, assertions)
			}
		}
	}

	statements := statementsOf(text, passages, g.reasons, g.verbatim)
	assertions, err := g.style.read(text, title, statements)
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
		if a.subject == evidence.AtrophySevere && a.jaw != "" && g.isAtrophic(lex.Maxilla) && g.isAtrophic(lex.Mandible) {
			g.fault(title, "says in which jaw the atrophy is severe, which the record does not")
		}
	}
	stated := tallyFacts(nil, assertions)
	for _, f := range sortedFacts(stated) {
		if allowed[f] == 0 {
			g.fault(title, "states %v, which the record does not%s", f, lex.Pick(title != "", " here", ""))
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

func (g *guard) isAtrophic(jaw lex.Jaw) bool {
	return slices.ContainsFunc(g.draft.Record.Findings, func(f evidence.Finding) bool {
		return f.Label == evidence.AtrophyMaxilla && jaw == lex.Maxilla ||
			f.Label == evidence.AtrophyMandible && jaw == lex.Mandible
	})
}

// findingsOf lists the findings that the draft cites for what an assertion says.
func (g *guard) findingsOf(title string, a *assertion) []string {
	var cited []string
	for _, section := range lex.Filter(g.draft.Sections, func(s Section) bool { return s.Title == title }) {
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
	return lex.Filter(cited, func(id string) bool {
		return slices.ContainsFunc(g.draft.Record.Findings, func(f evidence.Finding) bool {
			return f.ID == id && (f.Position() == 0 || slices.Contains(a.teeth, f.Position()))
		})
	})
}
