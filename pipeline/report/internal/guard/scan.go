package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// account turns a sentence into terms, or fails on the words that it does not know.
// Reasons holds the reasons that the draft gives in its limitations.
func account(text string, sentence lex.Span, reasons *lex.Lexicon) (lex.Terms, error) {
	all := lex.Tokenize(text, sentence)
	if len(all) > lex.MostTokens {
		return nil, fmt.Errorf("more than %d words make one sentence", lex.MostTokens)
	}
	if all.At(len(all)-1) == "." {
		all = all[:len(all)-1]
	}
	for i := range all {
		all[i].Counts = all[i].IsNumber() && !lex.Among(all.At(i-1), "tooth teeth position positions") && isCounted(all[i+1:])
	}
	ts := all.Without(idleWords)
	var terms lex.Terms
	var strange []string
	for read := 0; ; {
		var t lex.Term
		length := 0
		if len(ts) > 0 {
			t, length = nextTerm(ts, terms, reasons)
			t.Span = lex.Span{Start: ts[0].Start, End: ts[length-1].End}
		}
		// Forms of "be", "have" and "do" were taken out for the lookup, but the grammar needs them.
		for ; read < len(all) && (len(ts) == 0 || all[read].Start < t.End); read++ {
			if word := all[read].Text; lex.Among(word, copulas) && (t.Role != likewise || all[read].Start < t.Start) {
				terms = append(terms, lex.Term{Span: all[read].Span, Role: copula, Sense: copulaSenses[word]})
			}
		}
		switch {
		case len(ts) == 0 && strange != nil:
			return nil, fmt.Errorf("cannot account for %s", strings.Join(strange, ", "))
		case len(ts) == 0:
			return joinTerms(text, terms), nil
		case ts[0].Text == "without" && t.Is(lex.UnknownWord):
			terms = append(terms, lex.Term{Span: t.Span, Role: lex.With, Sense: wordWithout},
				lex.Term{Span: t.Span, Role: lex.Negation})
		case t.Sense == lex.Distant:
			terms = append(terms, lex.Term{Span: t.Span, Role: lex.Negation}, lex.Term{Span: t.Span, Role: lex.Nearness})
		case t.Is(lex.UnknownWord),
			t.Is(lex.Colon) && t.In(text) != ":" && length == 1 && len(ts) > 1 && ts[1].Start == t.End && ts[1].IsNumber():
			strange = append(strange, quoted(t.In(text)))
		default:
			terms = append(terms, t)
		}
		ts = ts[length:]
	}
}

const plurals = "teeth implants crowns restorations fillings roots remnants fractures lesions canals sinuses " +
	"condyles posts radiolucencies islands"

// isCounted reports whether a plural comes next, so that in "16 carious teeth" the number is no tooth's.
func isCounted(ts lex.Tokens) bool {
	for _, t := range ts {
		if lex.Among(t.Text, plurals) {
			return true
		} else if e, _ := guardLexicon().
			Match(lex.Tokens{t}); lex.Among(t.Text, copulas+" "+lex.Millimetres+" "+lex.Degrees) || t.IsNumber() ||
			e != nil && !(lex.Term{Role: e.Role}).Is(lex.Adjective, lex.Noun, lex.JawWord, lex.SideWord) || len(t.Text) == 1 {
			break
		}
	}
	return false
}

var copulaSenses = map[string]lex.Sense{"are": many, "were": many, "has": wordHas, "have": wordHas}

// quoted escapes a word that is not ASCII, so that a message shows look-alike and invisible characters.
func quoted(word string) string {
	if utf8.RuneCountInString(word) == len(word) {
		return strconv.Quote(word)
	}
	return strconv.QuoteToASCII(word)
}

func nextTerm(ts lex.Tokens, before lex.Terms, reasons *lex.Lexicon) (lex.Term, int) {
	e, length := guardLexicon().Match(ts)
	if own, n := reasons.Match(ts); n > 0 && n >= length {
		// "Outside the field of view" keeps its own role, since it can be an extent as well as a reason.
		if n > length || e.Role != outside {
			e, length = own, n
		}
	}
	if name, n := lex.ReadToothName(ts); n > length && !name.Vague {
		return lex.Term{Role: lex.Teeth, Name: name}, n
	}
	switch word := ts[0].Text; {
	case word == "(":
		return lex.Term{Role: lex.Opening}, 1
	case word == ")":
		return lex.Term{Role: lex.Closing}, 1
	case word == "total" && ts.At(1) == "of" && len(ts) > 2 && ts[2].IsNumber():
		n, _ := strconv.ParseFloat(ts[2].Text, 64)
		return lex.Term{Role: tally, Values: []float64{n}}, 3
	case e != nil:
		t := lex.Term{Role: e.Role, Sense: e.Sense}
		t.Name.Plural = slices.ContainsFunc(ts[:length], func(t lex.Token) bool { return lex.Among(t.Text, plurals) })
		if t.Is(lex.Teeth) {
			t.Name.Jaw = lex.JawNamed(ts[:length])
		}
		return t, length
	case ts[0].Counts:
		n, _ := strconv.Atoi(word)
		return lex.Term{Role: tally, Values: []float64{float64(cmp.Or(n, -1))}}, 1
	case ts[0].IsNumber():
		return readNumbers(ts, before)
	}
	if n := slices.Index(lex.NumberNames, strings.Replace(ts[0].Text, "another", "one", 1)); n > 0 ||
		ts[0].Text == "single" {
		return lex.Term{Role: tally, Values: []float64{float64(max(n, 1))}}, 1
	}
	return lex.Term{}, 1
}

// readNumbers reads a measurement's values or a list of teeth.
func readNumbers(ts lex.Tokens, before lex.Terms) (lex.Term, int) {
	isUnit := func(word string) bool { return lex.Among(word, lex.Millimetres) || lex.Among(word, lex.Degrees) }
	last := before.At(len(before) - 1)
	isTooth := lex.ReadFDI(ts[0].Text) != 0 && !isUnit(ts.At(1))
	isNamed := last.Is(lex.ToothWord) || last.Sense == wordPosition
	if !isTooth || !isNamed &&
		(len(ts[0].Text) > 2 || last.Is(lex.Quantity, copula, measuring) || last.Sense == lex.Of ||
			last.Is(lex.Preposition) && before.At(len(before)-2).Is(lex.Quantity) && lex.Among(ts.At(3), lex.Degrees)) {
		t := lex.Term{Role: lex.Figure}
		for n := 0; n < len(ts) && ts[n].IsNumber(); n++ {
			value, err := strconv.ParseFloat(ts[n].Text, 64)
			if err != nil || len(ts[n].Text) > 1 && ts[n].Text[0] == '0' && ts[n].Text[1] != '.' {
				break
			}
			if t.Values = append(t.Values, value); isUnit(ts.At(n + 1)) {
				if lex.Among(ts.At(n+1), lex.Degrees) {
					t.Sense = lex.Angle
				}
				return t, n + 2
			}
			if ts.At(n+1) == "," && ts.At(n+2) == "and" {
				n++
			}
			if n++; !lex.Among(ts.At(n), ", and x") {
				break
			}
		}
	}
	if !isTooth || len(ts[0].Text) > 2 && !isNamed {
		return lex.Term{}, 1
	}
	return readTeeth(ts, func(n int) bool {
		return lex.ReadFDI(ts.At(n)) != 0 && len(ts.At(n)) == len(ts.At(0)) && !ts[n].Counts && !isUnit(ts.At(n+1))
	})
}

// readTeeth reads "11-14, 16 and 21 to 23". The list ends with the item after its "and".
func readTeeth(ts lex.Tokens, isTooth func(int) bool) (lex.Term, int) {
	t := lex.Term{Role: lex.Teeth}
	items, closed := 0, false
	for n := 0; ; {
		first, link := lex.ReadFDI(ts.At(n)), ts.At(n+1)
		if lex.Among(link, "to through") && lex.Among(ts.At(n+2), "tooth position") && isTooth(n+3) {
			n++
		}
		switch last := lex.ReadFDI(ts.At(n + 2)); {
		case lex.Among(link, "- – to through") && isTooth(n+2):
			// With a dash, two teeth of different quadrants could as well be a pair.
			run := lex.Along(first, last)
			if len(run) < 2 || lex.Among(link, "- –") && (first.Quadrant() != last.Quadrant() || first > last) {
				return lex.Term{}, n + 3
			}
			t.Teeth, n = append(t.Teeth, run...), n+3
		default:
			t.Teeth, n = append(t.Teeth, first), n+1
		}
		items++
		next := n
		if ts.At(next) == "," {
			next++
		}
		isLast := ts.At(next) == "and"
		if isLast {
			next++
		}
		if next == n || closed || !isTooth(next) || next == n+2 && items == 1 {
			return t, n
		}
		n, closed = next, isLast
	}
}

// joinTerms makes single terms of "left and right", ", and" and the like.
func joinTerms(text string, ts lex.Terms) lex.Terms {
	var all lex.Terms
	listsValues := ts.Has(respectively)
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		next := i + 1
		for ts.At(next).Is(lex.And, lex.Or, lex.Comma) ||
			next > i+1 && ts.At(next).Is(lex.Preposition, measuring) && !t.Is(lex.Figure) {
			next++
		}
		link, other := ts[i+1:next], ts.At(next)
		last := all.At(len(all) - 1)
		switch {
		case t.Sense == lex.Absence && lex.Neighbours(ts, i).Has(lex.Noun):
			t.Role, t.Sense = lex.Negation, nil
		case t.Is(lex.Preposition) && ts.At(i+1).Is(lex.Filler) && lex.Among(strings.ToLower(ts[i+1].In(text)), "scan") &&
			lex.Neighbours(ts, i).Has(lex.Structure) &&
			!lex.Neighbours(ts, i).Has(lex.Noun, lex.Adjective, topic, outside) && !lex.Neighbours(ts, i).Means(lex.Excluded):
			t.Role, t.Sense = lex.Extent, lex.Included
		case t.Is(lex.Comma) && ts.At(i+1).Is(lex.And):
			t.Role, i = andThen, i+1
		case t.Is(lex.Comma) && ts.At(i+1).Is(lex.Or, lex.With, lex.Stop, lex.Exception, because, likewise):
			if !ts[i+1].Is(likewise) {
				continue
			}
		case t.Is(lex.Pronoun) && ts.At(i+1).Is(lex.SideWord, lex.JawWord, lex.Structure, lex.Canal) && t.Sense == both:
			t.Role = lex.Filler
			if ts[i+1].Is(lex.Canal, lex.Structure) && ts[i+1].Name.Plural && !ts.At(i+2).Is(lex.And) {
				t.Role, t.Sense = lex.SideWord, lex.BothSides
			}
		case t.Is(lex.SideWord, lex.JawWord) && other.Role == t.Role && link.Has(lex.And, lex.Or) && !link.Has(lex.Comma) &&
			namesBoth(t, other):
			t.Name.Side, t.Sense, t.End, i = t.Side(), lex.JoinedSense(t, other), other.End, next
			if link.Has(lex.Or) && t.Is(lex.SideWord) {
				t.Sense = eitherSide
			} else if link.Has(lex.Or) {
				t.Sense = eitherJaw
			}
		case t.Is(lex.JawWord) && len(link) > 0 && other.Sense == evidence.AtrophySevere && other.Is(lex.Noun) &&
			!last.Is(lex.Preposition):
			all, t = append(all, t), lex.Term{Span: t.Span, Role: lex.Noun, Sense: lex.Atrophy}
		case t.Is(lex.Quantity) && other.Is(lex.Quantity) && link.Has(lex.And) && !last.Is(lex.Figure) &&
			(last.Is(lex.Opening) || !all.At(len(all)-2).Is(lex.Figure)):
			listsValues, i = true, next-1
		case t.Is(lex.Figure) && listsValues && last.Is(lex.Figure) && last.Sense == t.Sense:
			all[len(all)-1].Values = append(last.Values, t.Values...)
			fallthrough
		case t.Is(lex.Figure) && listsValues && other.Is(lex.Figure) && !link.Has(lex.Or) && other.Sense == t.Sense:
			if !last.Is(lex.Figure) {
				all = append(all, t)
			}
			if other.Is(lex.Figure) && !link.Has(lex.Or) && other.Sense == t.Sense {
				i = next - 1
			}
			continue
		case t.Is(toward) && strings.EqualFold(t.In(text), "from") && !last.Is(lex.Figure) &&
			len(ts.At(nextWord(ts, i)).Teeth) > 1:
			t.Role = lex.Preposition
		case t.Is(lex.Extent) && strings.HasPrefix(t.In(text), "include") && ts.At(nextWord(ts, i)).Is(lex.Teeth) &&
			last.Is(lex.JawWord, lex.ToothWord):
			t.Role, t.Sense = copula, wordHas
		case t.Is(lex.Negation) && t.Sense == wordNeither && ts.At(i+1).Is(lex.Canal):
			ts[i+1].Name.Plural = true
		case t.Is(lex.ToothWord) && ts.At(i+1).Is(lex.Teeth):
			continue
		case t.Is(lex.Teeth):
			t.Located = last.Is(lex.Preposition) && last.Sense != lex.Of
		}
		all = append(all, t)
	}
	return all
}

// nextWord returns the index of the first term after i that carries meaning.
func nextWord(ts lex.Terms, i int) int {
	return ts.Skip(i, lex.Filler, lex.Colon, lex.ToothWord, lex.Preposition)
}

// namesBoth reports whether two side words, or two jaw words, cover both between them.
func namesBoth(a, b lex.Term) bool {
	joined := lex.JoinedSense(a, b)
	return joined == lex.BothSides || joined == lex.BothJaws
}
