package report

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"dentinel/pipeline/evidence"
)

// account turns a sentence into terms, or fails on the words that it does not know.
// Reasons holds those for which the draft left something unassessed.
func account(text string, sentence span, reasons *lexicon) (termList, error) {
	all := tokenize(text, sentence)
	if len(all) > mostTokens {
		return nil, fmt.Errorf("more than %d words make one sentence", mostTokens)
	}
	if all.at(len(all)-1) == "." {
		all = all[:len(all)-1]
	}
	for i := range all {
		all[i].counts = all[i].isNumber() && !among(all.at(i-1), "tooth teeth position positions") && isCounted(all[i+1:])
	}
	ts := all.without(idleWords)
	var terms termList
	var strange []string
	for read := 0; ; {
		var t term
		length := 0
		if len(ts) > 0 {
			t, length = nextTerm(ts, terms, reasons)
			t.span = span{ts[0].start, ts[length-1].end}
		}
		// A verb before a phrase, or inside it, still counts as the sentence's.
		for ; read < len(all) && (len(ts) == 0 || all[read].start < t.end); read++ {
			if word := all[read].text; among(word, copulas) && (t.role != likewise || all[read].start < t.start) {
				terms = append(terms, term{span: all[read].span, role: copula, sense: copulaSenses[word]})
			}
		}
		switch {
		case len(ts) == 0 && strange != nil:
			return nil, fmt.Errorf("cannot account for %s", strings.Join(strange, ", "))
		case len(ts) == 0:
			return joinTerms(text, terms), nil
		case ts[0].text == "without" && t.is(unknown):
			terms = append(terms, term{span: t.span, role: with, sense: "without"}, term{span: t.span, role: negation})
		case t.sense == distant:
			terms = append(terms, term{span: t.span, role: negation}, term{span: t.span, role: nearness})
		case t.is(unknown), t.is(colon) && t.in(text) != ":" && length == 1 && len(ts) > 1 && ts[1].start == t.end && ts[1].isNumber():
			strange = append(strange, quoted(t.in(text)))
		default:
			terms = append(terms, t)
		}
		ts = ts[length:]
	}
}

const plurals = "teeth implants crowns restorations fillings roots remnants fractures lesions canals sinuses condyles"

// isCounted reports whether a plural comes next, so that in "16 carious teeth" the number is no tooth's.
func isCounted(ts tokens) bool {
	for _, t := range ts {
		if among(t.text, plurals) {
			return true
		} else if e, _ := guardLexicon().match(tokens{t}); among(t.text, copulas+" "+millimetres+" "+degrees) || t.isNumber() || e != nil && !(term{role: e.role}).is(adjective, noun, jawWord, sideWord) || len(t.text) == 1 {
			break
		}
	}
	return false
}

var copulaSenses = map[string]evidence.Label{"are": many, "were": many, "has": "has", "have": "has"}

// quoted shows look-alike and invisible characters for what they are.
func quoted(word string) string {
	if utf8.RuneCountInString(word) == len(word) {
		return strconv.Quote(word)
	}
	return strconv.QuoteToASCII(word)
}

func nextTerm(ts tokens, before termList, reasons *lexicon) (term, int) {
	e, length := guardLexicon().match(ts)
	if own, n := reasons.match(ts); n > 0 && n >= length {
		// "Outside the field of view" keeps its double role.
		if n > length || e.role != outside {
			e, length = own, n
		}
	}
	if name, n := readToothName(ts); n > length && !name.vague {
		return term{role: teeth, name: name}, n
	}
	switch word := ts[0].text; {
	case word == "(":
		return term{role: opening}, 1
	case word == ")":
		return term{role: closing}, 1
	case word == "total" && ts.at(1) == "of" && len(ts) > 2 && ts[2].isNumber():
		n, _ := strconv.ParseFloat(ts[2].text, 64)
		return term{role: tally, values: []float64{n}}, 3
	case e != nil:
		t := term{role: e.role, sense: e.sense}
		t.name.plural = slices.ContainsFunc(ts[:length], func(t token) bool { return among(t.text, plurals) })
		if t.is(teeth) {
			t.name.jaw = jawNamed(ts[:length])
		}
		return t, length
	case ts[0].counts:
		n, _ := strconv.Atoi(word)
		return term{role: tally, values: []float64{float64(cmp.Or(n, -1))}}, 1
	case ts[0].isNumber():
		return readNumbers(ts, before)
	}
	if n := slices.Index(numberNames, strings.Replace(ts[0].text, "another", "one", 1)); n > 0 || ts[0].text == "single" {
		return term{role: tally, values: []float64{float64(max(n, 1))}}, 1
	}
	return term{}, 1
}

// readNumbers reads a measurement's values or a list of teeth.
func readNumbers(ts tokens, before termList) (term, int) {
	isUnit := func(word string) bool { return among(word, millimetres) || among(word, degrees) }
	last := before.at(len(before) - 1)
	isTooth := fdi(ts[0].text) != 0 && !isUnit(ts.at(1))
	isNamed := last.is(toothWord) || last.sense == "position"
	if !isTooth || !isNamed && (len(ts[0].text) > 2 || last.is(quantity, copula, measuring) || last.sense == "of" || last.is(preposition) && before.at(len(before)-2).is(quantity) && among(ts.at(3), degrees)) {
		t := term{role: figure}
		for n := 0; n < len(ts) && ts[n].isNumber(); n++ {
			value, err := strconv.ParseFloat(ts[n].text, 64)
			if err != nil || len(ts[n].text) > 1 && ts[n].text[0] == '0' && ts[n].text[1] != '.' {
				break
			}
			if t.values = append(t.values, value); isUnit(ts.at(n + 1)) {
				if among(ts.at(n+1), degrees) {
					t.sense = evidence.AngleDeg
				}
				return t, n + 2
			}
			if ts.at(n+1) == "," && ts.at(n+2) == "and" {
				n++
			}
			if n++; !among(ts.at(n), ", and x") {
				break
			}
		}
	}
	if !isTooth || len(ts[0].text) > 2 && !isNamed {
		return term{}, 1
	}
	return readTeeth(ts, func(n int) bool {
		return fdi(ts.at(n)) != 0 && len(ts.at(n)) == len(ts.at(0)) && !ts[n].counts && !isUnit(ts.at(n+1))
	})
}

// readTeeth reads "11-14, 16 and 21 to 23". The list ends with the item after its "and".
func readTeeth(ts tokens, isTooth func(int) bool) (term, int) {
	t := term{role: teeth}
	items, closed := 0, false
	for n := 0; ; {
		first, link := fdi(ts.at(n)), ts.at(n+1)
		if among(link, "to through") && among(ts.at(n+2), "tooth position") && isTooth(n+3) {
			n++
		}
		switch last := fdi(ts.at(n + 2)); {
		case among(link, "- – to through") && isTooth(n+2):
			// With a dash, two teeth of different quadrants could as well be a pair.
			run := along(first, last)
			if len(run) < 2 || among(link, "- –") && (first/10 != last/10 || first > last) {
				return term{}, n + 3
			}
			t.teeth, n = append(t.teeth, run...), n+3
		default:
			t.teeth, n = append(t.teeth, first), n+1
		}
		items++
		next := n
		if ts.at(next) == "," {
			next++
		}
		isLast := ts.at(next) == "and"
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
func joinTerms(text string, ts termList) termList {
	var all termList
	listsValues := ts.has(respectively)
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		next := i + 1
		for ts.at(next).is(and, or, comma) || next > i+1 && ts.at(next).is(preposition, measuring) && !t.is(figure) {
			next++
		}
		link, other := ts[i+1:next], ts.at(next)
		last := all.at(len(all) - 1)
		switch {
		case t.sense == absence && neighbours(ts, i).has(noun):
			t.role, t.sense = negation, ""
		case t.is(preposition) && ts.at(i+1).is(filler) && among(strings.ToLower(ts[i+1].in(text)), "scan") && neighbours(ts, i).has(structure) &&
			!neighbours(ts, i).has(noun, adjective, topic, outside) && !neighbours(ts, i).means(excluded):
			t.role, t.sense = extent, included
		case t.is(comma) && ts.at(i+1).is(and):
			t.role, i = andThen, i+1
		case t.is(comma) && ts.at(i+1).is(or, with, stop, exception, because, likewise):
			if !ts[i+1].is(likewise) {
				continue
			}
		case t.is(pronoun) && ts.at(i+1).is(sideWord, jawWord, structure, canal) && t.sense == both:
			t.role = filler
			if ts[i+1].is(canal, structure) && ts[i+1].name.plural && !ts.at(i+2).is(and) {
				t.role = sideWord
			}
		case t.is(sideWord, jawWord) && other.role == t.role && link.has(and, or) && !link.has(comma) && joined(t.sense, other.sense) == both:
			t.name.side, t.sense, t.end, i = t.sense, both, other.end, next
			if link.has(or) {
				t.sense = either
			}
		case t.is(jawWord) && len(link) > 0 && other.sense == evidence.AtrophySevere && other.is(noun) && !last.is(preposition):
			all, t = append(all, t), term{span: t.span, role: noun, sense: atrophy}
		case t.is(quantity) && other.is(quantity) && link.has(and) && !last.is(figure) && (last.is(opening) || !all.at(len(all)-2).is(figure)):
			listsValues, i = true, next-1
		case t.is(figure) && listsValues && last.is(figure) && last.sense == t.sense:
			all[len(all)-1].values = append(last.values, t.values...)
			fallthrough
		case t.is(figure) && listsValues && other.is(figure) && !link.has(or) && other.sense == t.sense:
			if !last.is(figure) {
				all = append(all, t)
			}
			if other.is(figure) && !link.has(or) && other.sense == t.sense {
				i = next - 1
			}
			continue
		case t.is(toward) && strings.EqualFold(t.in(text), "from") && !last.is(figure) && len(ts.at(nextWord(ts, i)).teeth) > 1:
			t.role = preposition
		case t.is(extent) && strings.HasPrefix(t.in(text), "include") && ts.at(nextWord(ts, i)).is(teeth) && last.is(jawWord, toothWord):
			t.role, t.sense = copula, "has"
		case t.is(negation) && t.sense == "neither" && ts.at(i+1).is(canal):
			ts[i+1].name.plural = true
		case t.is(toothWord) && ts.at(i+1).is(teeth):
			continue
		case t.is(teeth):
			t.located = last.is(preposition) && last.sense != "of"
		}
		all = append(all, t)
	}
	return all
}

// nextWord returns the index of the first term after i that carries meaning.
func nextWord(ts termList, i int) int { return ts.skip(i, filler, colon, toothWord, preposition) }
