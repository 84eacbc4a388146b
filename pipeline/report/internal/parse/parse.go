// Package parse reads reports that people wrote. Its grammar is lenient: it passes over the words
// that it does not know.
package parse

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A Statement is one thing that a report says.
type Statement struct {
	Item
	Polarity lex.Polarity
}

// A Item converts to report.Item, which describes its fields.
type Item struct {
	Label        evidence.Label
	Tooth        evidence.FDI
	Side         evidence.Side
	Among        []evidence.FDI
	Measurements map[string]float64
	Details      map[string]string
	Degree       string
	Hedged       bool
	Reason       string
	Span         string
}

// Text returns the statements of a report, and the text from which it took nothing.
func Text(text string) (statements []Statement, unparsed []string) {
	p := parser{text: text, notation: notationOf(text)}
	for _, passage := range lex.Passages(text) {
		p.passage(passage)
	}
	return p.statements, p.unparsed
}

// Sentences reads some sentences of a section in one of Dentinel's own reports. If the section
// is skipped, as the notice is, they are left unparsed until a heading among them starts another.
func Sentences(
	text string, sentences []lex.Span, title string, skipped bool,
) (statements []Statement, unparsed []string) {
	p := parser{text: text, skipping: skipped, jaw: lex.JawTitled(title)}
	for _, sentence := range sentences {
		p.passage(lex.Passage{Span: sentence})
	}
	return p.statements, p.unparsed
}

// Names reports whether some words can mean a tooth: by its number, a range, a quadrant or a name.
func Names(text string, tooth evidence.FDI) bool {
	ts := joinLists(text, notationOf(text).scan(lex.Tokenize(text, lex.Span{Start: 0, End: len(text)})))
	resolve(ts, "", "")
	return slices.ContainsFunc(ts, func(t lex.Term) bool {
		return slices.Contains(t.Teeth, tooth) || slices.Contains(t.Through, tooth) ||
			t.Sense == lex.Edentulous && lex.Fits(lex.JawIn(ts), lex.JawOf(tooth))
	})
}

// A parser reads a report from top to bottom, and remembers what the next sentence may refer to.
type parser struct {
	text       string
	notation   notation
	statements []Statement
	unparsed   []string

	section  lex.Terms // the last heading
	skipping bool      // under a heading such as "History"
	listed   lex.Terms // a line such as "Missing teeth:", whose list follows
	jaw      lex.Jaw
	topic    lex.Term  // the teeth of "Tooth 36:", which later sentences are about
	previous lex.Terms // the last clause
	subject  lex.Term  // the last teeth spoken of
}

func (p *parser) passage(s lex.Passage) {
	ts := lex.Tokenize(p.text, s.Span)
	if s.OpensLine {
		p.skipping = p.skipping && p.section == nil
		if !s.Bulleted && p.previous.Has(lex.Teeth) && !p.previous.Only(lex.Teeth, lex.ToothWord, lex.Colon, lex.Filler) {
			p.topic = lex.Term{}
		}
	}
	ts = p.heading(ts, s.OpensLine)
	if len(ts) == 0 {
		return
	}
	s.Start = ts[0].Start
	// A text that was cut off can end in a lone article, which gives no term.
	if p.skipping || len(ts) > lex.MostTokens || len(ts.Without(lex.Articles)) == 0 {
		p.unparsed = append(p.unparsed, s.In(p.text))
		return
	}

	sentence := p.notation.scan(ts)
	if p.listed != nil && sentence.Has(lex.Teeth) && sentence[:sentence.Index(lex.Teeth)].Only(lex.ToothWord, lex.Filler,
		lex.Colon, lex.JawWord, lex.Structure, lex.SideWord) &&
		(s.Bulleted || !sentence.Has(lex.Noun, lex.Adjective, verb)) {
		s.Start, sentence = p.listed[0].Start, slices.Concat(p.listed, sentence)
	} else if p.listed = nil; sentence[len(sentence)-1].Is(lex.Colon) &&
		sentence.Has(lex.Noun, lex.Adjective, lex.Affirmation) && !sentence.Has(lex.Teeth) {
		p.listed = sentence
		return
	}
	if i := sentence.Index(lex.Colon); i > 0 && sentence[0].Is(unjudged) {
		// "Not assessed (why): caries; tooth 18" holds for each item.
		for _, item := range joinLists(p.text, sentence[i+1:]).Split(lex.Stop) {
			resolve(item, "", "")
			p.previous = nil
			p.clause(append(lex.Terms{sentence[0]}, item...), s.Span, false)
		}
		return
	}
	sentence, asides := p.parentheses(sentence)
	sentence = joinLists(p.text, sentence)
	if i := sentence.Index(lex.Colon); i > 0 && sentence[:i].Has(lex.Teeth) &&
		sentence[:i].Only(lex.Teeth, lex.ToothWord, lex.Filler, lex.Preposition, region) {
		p.topic = sentence.First(lex.Teeth)
		if i == len(sentence)-1 {
			p.previous = sentence
			return
		}
	}
	// In "38 and 48 are impacted: 38 is close to the canal" the colon starts a clause.
	if i := sentence.Index(lex.Colon); i > 0 && sentence[:i].Has(lex.Teeth) &&
		sentence[:i].Has(lex.Noun, lex.Adjective) && sentence[i:].Has(lex.Teeth) {
		sentence[i].Role = lex.Stop
	}
	if lead := sentence.At(slices.IndexFunc(sentence, func(t lex.Term) bool {
		return !t.Is(lex.Preposition, lex.Filler, lex.UnknownWord, scanWord, lex.Extent, degree)
	})); lead.Is(lex.Structure, lex.JawWord) {
		p.jaw = cmp.Or(lex.JawIn(lex.Terms{lead}), p.jaw)
	}
	resolve(sentence, p.jaw, p.section.First(lex.SideWord).Side())
	for i, terms := range sentence.Split(lex.Stop) {
		p.clause(terms, s.Span, i > 0)
	}
	for _, terms := range asides {
		p.clause(joinLists(p.text, terms), s.Span, false)
	}
}

// heading notes a heading that starts a passage, and returns the rest.
func (p *parser) heading(ts lex.Tokens, opensLine bool) lex.Tokens {
	end := slices.IndexFunc(ts, func(t lex.Token) bool { return t.Text == ":" })
	if end < 0 {
		end = len(ts)
	}
	title, rest := ts[:end].Without("* # _ = ."), ts[min(end+1, len(ts)):].Without("_")
	for rest.At(0) == "*" && !rest[min(1, len(rest)-1)].IsNumber() {
		rest = rest[1:]
	}
	const longest = 7
	if len(title) == 0 || len(title) > longest || end == len(ts) && !opensLine {
		return ts
	}
	if e, n := headingLexicon().Match(title); e != nil && n == len(title) {
		p.skipping, p.section, p.jaw, p.topic, p.listed = e.Sense == aside, nil, "", lex.Term{}, nil
		// "History: …" on one line ends with that line; alone, it lasts until the next heading.
		if p.skipping && len(rest) > 0 {
			p.section = lex.Terms{}
		}
		return rest
	}
	terms := joinLists(p.text, p.notation.scan(title))
	if terms.Has(lex.Structure, lex.JawWord, lex.SideWord, lex.Canal, region) &&
		terms.Only(lex.Structure, lex.JawWord, lex.SideWord, lex.Canal, region, lex.Filler, lex.And, lex.ToothWord,
			lex.Preposition, lex.Opening, lex.Closing) {
		if p.listed != nil && len(rest) > 0 && (rest[0].IsNumber() || lex.Among(rest.At(0), "tooth teeth")) {
			return rest
		}
		if terms.Has(lex.Structure, lex.Canal, lex.JawWord) {
			p.section, p.jaw = nil, lex.JawIn(terms)
		}
		p.section = append(p.section.All(lex.Structure, lex.Canal), terms...)
		p.skipping, p.topic, p.listed, p.previous = false, lex.Term{}, nil, nil
		return rest
	}
	return ts
}

// parentheses takes out each one that says something of the single tooth before it, as a clause
// about that tooth. The others stay where they are, without their brackets.
func (p *parser) parentheses(ts lex.Terms) (rest lex.Terms, asides []lex.Terms) {
	for {
		start := ts.Index(lex.Opening)
		if start < 0 {
			return lex.Filter(append(rest, ts...), func(t lex.Term) bool { return !t.Is(lex.Closing) }), asides
		}
		rest, ts = append(rest, ts[:start]...), ts[start+1:]
		end := ts.Index(lex.Closing)
		if end < 0 {
			end = len(ts)
		}
		inner, host := ts[:end], rest.At(len(rest)-1)
		switch {
		case !inner.Has(lex.Noun, lex.Adjective, lex.Nearness, otherFinding, lex.Extent):
			rest = append(rest, lex.Filter(inner, func(t lex.Term) bool {
				return !t.Is(lex.Comma, lex.Stop) || inner.Has(lex.Teeth)
			})...)
		case inner.Has(lex.Teeth):
			asides = append(asides, inner)
		case host.IsNumbered() && !inner.Has(lex.Pronoun):
			asides = append(asides, append(lex.Terms{host}, inner...))
		default:
			rest = append(append(rest, lex.Term{Span: inner[0].Span, Role: lex.With}), inner...)
			rest = append(rest, lex.Term{Span: inner[len(inner)-1].Span, Role: lex.Comma})
		}
		ts = ts[min(end+1, len(ts)):]
	}
}

// A fragment is the part of a clause between two commas or conjunctions.
type fragment struct {
	lex.Terms
	lead  lex.Role
	stand []stand // on each term
	used  bool
	said  []int // its statements
}

// A clause is the part of a sentence between semicolons.
type clause struct {
	*parser
	terms     lex.Terms
	fragments []*fragment
	span      string
	continues bool // it follows another clause of its sentence, and may refer to that
}

func (p *parser) clause(terms lex.Terms, sentence lex.Span, continues bool) {
	c := clause{parser: p, terms: terms, span: sentence.In(p.text), continues: continues}
	c.disambiguate()
	c.fragments = fragmentsOf(c.terms)
	c.takeStands()
	for i, f := range c.fragments {
		c.coverage(i)
		c.states(i)
		for k, t := range f.Terms {
			switch {
			case f.stand[k].ignored:
			case t.Is(lex.Noun, lex.Adjective):
				c.finding(i, k)
			case t.Sense == evidence.ExtraTooth:
				c.sayOnSides(i, f.stand[k], evidence.ExtraTooth, f.First(lex.SideWord).Side())
			case t.Is(lex.Nearness):
				c.nearness(i, k)
			case t.Is(lex.Course):
				c.course(i, k)
			case t.Is(normality):
				c.normalSinus(i, k)
			}
		}
		c.measure(i)
	}
	c.leftovers()
	p.previous = c.terms
	if c.terms.Has(lex.Teeth) {
		p.subject = c.terms.Last(lex.Teeth)
		if p.jaw != "" && lex.JawIn(p.section) == "" {
			p.jaw = cmp.Or(lex.CommonOf(p.subject.Teeth, lex.JawOf), p.jaw)
		}
	}
}

func fragmentsOf(ts lex.Terms) []*fragment {
	all := []*fragment{{lead: lex.Stop}}
	for _, t := range ts {
		current := all[len(all)-1]
		switch {
		case !t.Is(lex.Comma, lex.And, lex.Or, lex.With, lex.Exception):
			current.Terms = append(current.Terms, t)
		case len(current.Terms) > 0:
			all = append(all, &fragment{lead: t.Role})
		case !t.Is(lex.Comma):
			current.lead = t.Role
		}
	}
	return lex.Filter(all, func(f *fragment) bool { return len(f.Terms) > 0 })
}

// spells reports whether any of some terms is one of some words.
func (p *parser) spells(ts lex.Terms, words string) bool {
	return slices.ContainsFunc(ts, func(t lex.Term) bool { return lex.Among(strings.ToLower(t.In(p.text)), words) })
}

func (c *clause) say(i int, s stand, item Item) {
	item.Span, item.Hedged, item.Reason = c.span, s.hedged, s.reason
	f := c.fragments[i]
	f.used, f.said = true, append(f.said, len(c.statements))
	c.statements = append(c.statements, Statement{item, s.polarity()})
}

// leftovers lists each run of fragments from which nothing was taken.
func (c *clause) leftovers() {
	var run lex.Terms
	nothing := !slices.ContainsFunc(c.fragments, func(f *fragment) bool { return f.used })
	flush := func() {
		if len(run) > 0 &&
			(nothing || !run.Only(lex.Filler, verb, lex.Affirmation, lex.Preposition, lex.Pronoun, scanWord, lex.Structure,
				lex.JawWord, lex.ToothWord, lex.SideWord, lex.Colon)) {
			s := run.Span()
			if lead := strings.ToLower(c.text[max(0, s.Start-4):s.Start]); lead == "the " {
				s.Start -= len(lead)
			}
			if s.Start < s.End {
				c.unparsed = append(c.unparsed, s.In(c.text))
			}
		}
		run = nil
	}
	for _, f := range c.fragments {
		if f.used {
			flush()
		} else {
			run = append(run, f.Terms...)
		}
	}
	flush()
}
