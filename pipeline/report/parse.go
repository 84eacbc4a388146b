package report

import (
	"cmp"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// A parsedStatement is one thing that a report says.
type parsedStatement struct {
	parsedItem
	Polarity polarityKind
}

// A parsedItem converts to report.Item, which describes its fields.
type parsedItem struct {
	Label        evidence.Label
	Tooth        evidence.FDI
	Side         evidence.Side
	Among        []evidence.FDI
	Measurements map[string]float64
	Degree       string
	Hedged       bool
	Reason       string
	Span         string
}

// parseText returns the statements of a report, and the text from which it took nothing.
func parseText(text string) (statements []parsedStatement, unparsed []string) {
	p := parser{text: text, notation: notationOf(text)}
	for _, passage := range passages(text) {
		p.passage(passage)
	}
	return p.statements, p.unparsed
}

// parseSentences reads some sentences of a section in one of Dentinel's own reports. If the section
// is skipped, as the notice is, they are left unparsed until a heading among them starts another.
func parseSentences(text string, sentences []span, title string, skipped bool) (statements []parsedStatement, unparsed []string) {
	p := parser{text: text, skipping: skipped, jaw: jawTitled(title)}
	for _, sentence := range sentences {
		p.passage(passage{span: sentence})
	}
	return p.statements, p.unparsed
}

// namesTooth reports whether some words can mean a tooth: by its number, a range, a quadrant or a name.
func namesTooth(text string, tooth evidence.FDI) bool {
	ts := joinLists(text, notationOf(text).scan(tokenize(text, span{0, len(text)})))
	resolve(ts, "", "")
	return slices.ContainsFunc(ts, func(t term) bool {
		return slices.Contains(t.teeth, tooth) || slices.Contains(t.through, tooth) || t.sense == edentulous && fits(jawIn(ts), jawOf(tooth))
	})
}

// A parser reads a report from top to bottom, and remembers what the next sentence may lean on.
type parser struct {
	text       string
	notation   notation
	statements []parsedStatement
	unparsed   []string

	section  termList // the last heading
	skipping bool     // under a heading such as "History"
	listed   termList // a line such as "Missing teeth:", whose list follows
	jaw      evidence.Label
	topic    term     // the teeth of "Tooth 36:", which later sentences go on about
	previous termList // the last clause
	subject  term     // the last teeth spoken of
}

func (p *parser) passage(s passage) {
	ts := tokenize(p.text, s.span)
	if s.opensLine {
		p.skipping = p.skipping && p.section == nil
		if !s.bulleted && p.previous.has(teeth) && !p.previous.only(teeth, toothWord, colon, filler) {
			p.topic = term{}
		}
	}
	ts = p.heading(ts, s.opensLine)
	if len(ts) == 0 {
		return
	}
	s.start = ts[0].start
	if p.skipping || len(ts) > mostTokens {
		p.unparsed = append(p.unparsed, s.in(p.text))
		return
	}

	sentence := p.notation.scan(ts)
	if p.listed != nil && sentence.has(teeth) && sentence[:sentence.index(teeth)].only(toothWord, filler, colon, jawWord, structure, sideWord) &&
		(s.bulleted || !sentence.has(noun, adjective, verb)) {
		s.start, sentence = p.listed[0].start, slices.Concat(p.listed, sentence)
	} else if p.listed = nil; sentence[len(sentence)-1].is(colon) && sentence.has(noun, adjective, affirmation) && !sentence.has(teeth) {
		p.listed = sentence
		return
	}
	if i := sentence.index(colon); i > 0 && sentence[0].is(unjudged) {
		// "Not assessed (why): caries; tooth 18" holds for each item.
		for _, item := range joinLists(p.text, sentence[i+1:]).split(stop) {
			resolve(item, "", "")
			p.previous = nil
			p.clause(append(termList{sentence[0]}, item...), s.span, false)
		}
		return
	}
	sentence, asides := p.parentheses(sentence)
	sentence = joinLists(p.text, sentence)
	if i := sentence.index(colon); i > 0 && sentence[:i].has(teeth) && sentence[:i].only(teeth, toothWord, filler, preposition, region) {
		p.topic = sentence.first(teeth)
		if i == len(sentence)-1 {
			p.previous = sentence
			return
		}
	}
	// In "38 and 48 are impacted: 38 is close to the canal" the colon starts a clause.
	if i := sentence.index(colon); i > 0 && sentence[:i].has(teeth) && sentence[:i].has(noun, adjective) && sentence[i:].has(teeth) {
		sentence[i].role = stop
	}
	if lead := sentence.at(slices.IndexFunc(sentence, func(t term) bool { return !t.is(preposition, filler, unknown, scanWord, extent, degree) })); lead.is(structure, jawWord) {
		p.jaw = cmp.Or(jawIn(termList{lead}), p.jaw)
	}
	resolve(sentence, p.jaw, p.section.first(sideWord).sense)
	for i, terms := range sentence.split(stop) {
		p.clause(terms, s.span, i > 0)
	}
	for _, terms := range asides {
		p.clause(joinLists(p.text, terms), s.span, false)
	}
}

// heading notes a heading that starts a passage, and returns the rest.
func (p *parser) heading(ts tokens, opensLine bool) tokens {
	end := slices.IndexFunc(ts, func(t token) bool { return t.text == ":" })
	if end < 0 {
		end = len(ts)
	}
	title, rest := ts[:end].without("* # _ = ."), ts[min(end+1, len(ts)):].without("_")
	for rest.at(0) == "*" && !rest[min(1, len(rest)-1)].isNumber() {
		rest = rest[1:]
	}
	const longest = 7
	if len(title) == 0 || len(title) > longest || end == len(ts) && !opensLine {
		return ts
	}
	if e, n := headingLexicon().match(title); e != nil && n == len(title) {
		p.skipping, p.section, p.jaw, p.topic, p.listed = e.sense == aside, nil, "", term{}, nil
		// "History: …" on one line ends with that line; alone, it lasts until the next heading.
		if p.skipping && len(rest) > 0 {
			p.section = termList{}
		}
		return rest
	}
	terms := joinLists(p.text, p.notation.scan(title))
	if terms.has(structure, jawWord, sideWord, canal, region) &&
		terms.only(structure, jawWord, sideWord, canal, region, filler, and, toothWord, preposition, opening, closing) {
		if p.listed != nil && len(rest) > 0 && (rest[0].isNumber() || among(rest.at(0), "tooth teeth")) {
			return rest
		}
		if terms.has(structure, canal, jawWord) {
			p.section, p.jaw = nil, jawIn(terms)
		}
		p.section = append(p.section.all(structure, canal), terms...)
		p.skipping, p.topic, p.listed, p.previous = false, term{}, nil, nil
		return rest
	}
	return ts
}

// parentheses takes out each one that says something of the single tooth before it, as a clause
// about that tooth. The others stay where they are, without their brackets.
func (p *parser) parentheses(ts termList) (rest termList, asides []termList) {
	for {
		start := ts.index(opening)
		if start < 0 {
			return filter(append(rest, ts...), func(t term) bool { return !t.is(closing) }), asides
		}
		rest, ts = append(rest, ts[:start]...), ts[start+1:]
		end := ts.index(closing)
		if end < 0 {
			end = len(ts)
		}
		inner, host := ts[:end], rest.at(len(rest)-1)
		switch {
		case !inner.has(noun, adjective, nearness, otherFinding, extent):
			rest = append(rest, filter(inner, func(t term) bool { return !t.is(comma, stop) || inner.has(teeth) })...)
		case inner.has(teeth):
			asides = append(asides, inner)
		case host.isNumbered() && !inner.has(pronoun):
			asides = append(asides, append(termList{host}, inner...))
		default:
			rest = append(append(rest, term{span: inner[0].span, role: with}), inner...)
			rest = append(rest, term{span: inner[len(inner)-1].span, role: comma})
		}
		ts = ts[min(end+1, len(ts)):]
	}
}

// A fragment is the part of a clause between two commas or conjunctions.
type fragment struct {
	termList
	lead  role
	stand []stand // on each term
	used  bool
	said  []int // its statements
}

// A clause is the part of a sentence between semicolons.
type clause struct {
	*parser
	terms     termList
	fragments []*fragment
	span      string
	continues bool // a sentence, so that it may lean on the clause before
}

func (p *parser) clause(terms termList, sentence span, continues bool) {
	c := clause{parser: p, terms: terms, span: sentence.in(p.text), continues: continues}
	c.disambiguate()
	c.fragments = fragmentsOf(c.terms)
	c.takeStands()
	for i, f := range c.fragments {
		c.coverage(i)
		c.states(i)
		for k, t := range f.termList {
			switch {
			case f.stand[k].ignored:
			case t.is(noun, adjective):
				c.finding(i, k)
			case t.is(nearness):
				c.nearness(i, k)
			case t.is(course):
				c.course(i, k)
			case t.is(normality):
				c.normalSinus(i, k)
			}
		}
		c.measure(i)
	}
	c.leftovers()
	p.previous = c.terms
	if c.terms.has(teeth) {
		p.subject = c.terms.last(teeth)
		if p.jaw != "" && jawIn(p.section) == "" {
			p.jaw = cmp.Or(commonOf(p.subject.teeth, jawOf), p.jaw)
		}
	}
}

func fragmentsOf(ts termList) []*fragment {
	all := []*fragment{{lead: stop}}
	for _, t := range ts {
		current := all[len(all)-1]
		switch {
		case !t.is(comma, and, or, with, exception):
			current.termList = append(current.termList, t)
		case len(current.termList) > 0:
			all = append(all, &fragment{lead: t.role})
		case !t.is(comma):
			current.lead = t.role
		}
	}
	return filter(all, func(f *fragment) bool { return len(f.termList) > 0 })
}

// spells reports whether any of some terms is one of some words.
func (p *parser) spells(ts termList, words string) bool {
	return slices.ContainsFunc(ts, func(t term) bool { return among(strings.ToLower(t.in(p.text)), words) })
}

func (c *clause) say(i int, s stand, item parsedItem) {
	item.Span, item.Hedged, item.Reason = c.span, s.hedged, s.reason
	f := c.fragments[i]
	f.used, f.said = true, append(f.said, len(c.statements))
	c.statements = append(c.statements, parsedStatement{item, s.polarity()})
}

// leftovers lists each run of fragments from which nothing was taken.
func (c *clause) leftovers() {
	var run termList
	nothing := !slices.ContainsFunc(c.fragments, func(f *fragment) bool { return f.used })
	flush := func() {
		if len(run) > 0 && (nothing || !run.only(filler, verb, affirmation, preposition, pronoun, scanWord, structure, jawWord, toothWord, sideWord, colon)) {
			s := run.span()
			if lead := strings.ToLower(c.text[max(0, s.start-4):s.start]); lead == "the " {
				s.start -= len(lead)
			}
			if s.start < s.end {
				c.unparsed = append(c.unparsed, s.in(c.text))
			}
		}
		run = nil
	}
	for _, f := range c.fragments {
		if f.used {
			flush()
		} else {
			run = append(run, f.termList...)
		}
	}
	flush()
}
