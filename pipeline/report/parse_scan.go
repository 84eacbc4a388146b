package report

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
)

// A notation is how one report writes its teeth.
type notation struct {
	universal   bool // #1 to #32
	undecided   bool // each number fits both systems, and "#" hints at the Universal one
	hyphenLists bool // "33-35-36", so that "33-35" is two teeth
}

var (
	numberedTeeth = regexp.MustCompile(`(?i)(#|\btooth |\bteeth )((?:[ #,&-]*(?:and )?#?\d+(?:\.\d)?\b(?: ?mm)?)+)`)
	anyNumber     = regexp.MustCompile(`\d+(?:\.\d)?(?: ?mm)?`)
	hyphenList    = regexp.MustCompile(`[1-4]\.?[1-8] ?- ?[1-4]\.?[1-8] ?-\s?[1-4]\.?[1-8]`)
)

func notationOf(text string) notation {
	isFDI, isUniversal, hashed := strings.Contains(text, "FDI"), strings.Contains(strings.ToLower(text), "universal"), false
	for _, match := range numberedTeeth.FindAllStringSubmatch(text, -1) {
		hashed = hashed || strings.Contains(match[0], "#")
		for _, digits := range anyNumber.FindAllString(match[2], -1) {
			n, err := strconv.Atoi(digits)
			isFDI = isFDI || fdi(digits) != 0 && (err != nil || n > 32)
			isUniversal = isUniversal || err == nil && n >= 1 && n <= 32 && fdi(digits) == 0 && (hashed || n > 10)
		}
	}
	return notation{isUniversal && !isFDI, hashed && !isUniversal && !isFDI, hyphenList.MatchString(text)}
}

// tooth reads a number. It is a tooth's, but of none of the 32, if the result is empty and ok.
func (n notation) tooth(digits string) (tooth []evidence.FDI, ok bool) {
	value, err := strconv.Atoi(digits)
	switch {
	case n.universal:
		tooth = filter(evidence.Positions(), func(p evidence.FDI) bool { return p.Universal() == value })
		return tooth, len(tooth) > 0
	case n.undecided:
		return nil, err == nil
	case fdi(digits) != 0:
		return []evidence.FDI{fdi(digits)}, true
	}
	digits = strings.Replace(digits, ".", "", 1)
	isPrimary := len(digits) == 2 && digits[0] >= '5' && digits[0] <= '8' && digits[1] >= '1' && digits[1] <= '5'
	return nil, isPrimary
}

// scan turns a sentence into terms. It knows that most words mean nothing to it.
func (n notation) scan(ts tokens) termList {
	ts = ts.without(articles)
	var all termList
	for len(ts) > 0 {
		t, length := n.next(ts, all)
		t.span = span{ts[0].start, ts[length-1].end}
		all, ts = append(all, t), ts[length:]
	}
	return all
}

var palmer = map[string]string{"ur": "1", "ul": "2", "ll": "3", "lr": "4"}

func (n notation) next(ts tokens, before termList) (term, int) {
	if name, length := readToothName(ts); length > 0 {
		isRegion := among(strings.TrimSuffix(ts.at(length), "s"), "region area sector zone level segment")
		if name.vague && !name.plural || isRegion {
			return term{role: region, name: name}, length
		}
		return term{role: teeth, name: name}, length
	}
	if name, length := readQuadrants(ts); length > 0 {
		return term{role: region, teeth: name}, length
	}
	if tooth := fdi(palmer[ts.at(0)] + ts.at(1)); tooth != 0 && len(ts.at(1)) == 1 {
		return term{role: teeth, teeth: []evidence.FDI{tooth}}, 2
	}
	if ts[0].isNumber() {
		if t, length := readFigure(ts, before); length > 0 {
			return t, length
		}
		if tooth, ok := n.tooth(ts[0].text); ok {
			return term{role: teeth, teeth: tooth}, 1
		}
	}
	if e, length := parserLexicon().match(ts); e != nil {
		t := term{role: e.role, sense: e.sense}
		if t.role == teeth {
			t.name.jaw = jawNamed(ts[:length])
		}
		return t, length
	}
	switch ts[0].text {
	case "(", "[":
		return term{role: opening}, 1
	case ")", "]":
		return term{role: closing}, 1
	case "age", "aged", "grade", "class", "stage", "type", "slice", "image", "figure", "page", "torque", "id", "section", "sections":
		if len(ts) > 1 && ts[1].isNumber() {
			return term{}, 2
		}
	}
	return term{}, 1
}

const otherUnits = "cm % kv kvp ma mas mgy hu ncm ml cc s sec seconds year years y yo yrs month months week weeks days µm um microns slices " +
	"january february march april may june july august september october november december"

// readFigure reads numbers that are no teeth: "4.1 x 12 mm", "11-13 mm", "45 years", a date.
func readFigure(ts tokens, before termList) (term, int) {
	previous := before.at(len(before) - 1)
	if previous.sense == "of" || previous.is(colon) {
		previous = before.at(len(before) - 2)
	}
	if among(ts.at(1), "/ -") && ts.at(3) == ts.at(1) && (len(ts.at(4)) == 4 || len(ts.at(0)) == 4 || strings.HasPrefix(ts.at(2), "0")) && ts.at(4) != "" {
		return term{}, 5
	}
	// In "at 36 and 12 mm long" the first number is a tooth.
	joiners := "x by"
	if !previous.is(toothWord, teeth, preposition, comma, and) && len(before) > 0 {
		joiners += " - – to and"
	}
	t, n := term{role: figure}, 0
	for {
		value, _ := strconv.ParseFloat(ts[n].text, 64)
		t.values, n = append(t.values, value), n+1
		if among(ts.at(n), millimetres) && ts.at(n+1) == "x" {
			n++
		}
		isRange := among(ts.at(n), "- – to") && !previous.is(toothWord) && among(ts.at(n+2), millimetres) && ts.at(n+1) >= ts.at(n-1) && fdi(ts.at(n-1)) < 20
		if n+1 >= len(ts) || !ts[n+1].isNumber() || !among(ts.at(n), joiners) && !isRange {
			break
		}
		n++
	}
	switch unit := ts.at(n); {
	case among(unit, millimetres):
		return t, n + 1
	case among(unit, degrees):
		t.sense = evidence.AngleDeg
		return t, n + 1
	case unit == "cm":
		for i := range t.values {
			t.values[i] *= 10
		}
		return t, n + 1
	case among(unit, otherUnits) && (unit != "may" || len(ts.at(n+1)) == 4 && ts[n+1].isNumber()):
		return term{}, n + 1
	case ts.at(1) == "x" && n > 1, previous.is(quantity) && before.at(len(before)-1).sense != "of" && before.at(len(before)-2).role != figure:
		return t, n
	}
	return term{}, 0
}

var quadrantWords = map[string]int{
	"1": 1, "2": 2, "3": 3, "4": 4, "i": 1, "ii": 2, "iii": 3, "iv": 4, "first": 1, "second": 2, "third": 3, "fourth": 4,
}

// readQuadrants reads "3rd and 4th quadrants", "quadrant IV", "Q2" or "lower left quadrant".
func readQuadrants(ts tokens) ([]evidence.FDI, int) {
	const quadrant = "quadrant quadrants q hemiarch"
	var numbers []int
	leads := among(ts.at(0), quadrant)
	n := 0
	if leads {
		n = 1
	}
	for quadrantWords[ts.at(n)] != 0 {
		numbers, n = append(numbers, quadrantWords[ts.at(n)]), n+1
		if among(ts.at(n), "st nd rd th ° º") {
			n++
		}
		if among(ts.at(n), "and , - /") && quadrantWords[ts.at(n+1)] != 0 {
			n++
		} else {
			break
		}
	}
	if numbers != nil && (leads || among(ts.at(n), quadrant)) {
		if !leads {
			n++
		}
		return filter(evidence.Positions(), func(p evidence.FDI) bool { return slices.Contains(numbers, int(p/10)) }), n
	}
	if len(ts) > 2 && among(ts.at(2), quadrant) {
		for i := range 2 {
			if jaw := jawNamed(ts[i : i+1]); jaw != "" && among(ts.at(1-i), "left right") {
				return toothName{jaw: jaw, side: evidence.Label(ts.at(1 - i))}.positions(), 3
			}
		}
	}
	return nil, 0
}

// joinLists makes one term of each list or range of teeth, and of "left and right".
func joinLists(text string, ts termList) termList {
	var all termList
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		switch {
		case t.isNumbered():
			t, i = joinTeeth(text, ts, i)
			for n := len(all) - 1; n >= 0 && all[n].is(toothWord, preposition, filler); n-- {
				t.located = t.located || all[n].is(preposition)
			}
			// The number says it better than the name.
			if last := all.at(len(all) - 1); last.is(teeth, region) && last.name.places != "" {
				t.start, all = last.start, all[:len(all)-1]
			}
		case t.is(sideWord, jawWord) && ts.at(i+1).is(and, or) && ts.at(i+2).role == t.role && (t.is(jawWord) || !all.has(course)):
			t.sense, t.end, i = joined(t.sense, ts[i+2].sense), ts[i+2].end, i+2
		}
		all = append(all, t)
	}
	return all
}

func joinTeeth(text string, ts termList, i int) (term, int) {
	t := ts[i]
	t.teeth = slices.Clone(t.teeth)
	var spanned []evidence.FDI
	hyphens, closed := 0, false
	for {
		next, link := i+1, ""
		for ; next < len(ts) && next < i+5 && !ts[next].isNumbered(); next++ {
			if word := strings.ToLower(ts[next].in(text)); !ts[next].is(toothWord) && !among(word, "position positions up") {
				link += word
			}
		}
		other := ts.at(next)
		if !other.isNumbered() || !among(cmp.Or(link, ","), ", and ,and or & / + - – — to through thru") {
			break
		}
		// "A crown on 35, and 36 is missing" starts a clause, and so does "…, 36: missing".
		startsClause := ts.at(next+1).is(verb, colon) || ts.at(next+1).is(adjective) && link != "and" && ts[:i].has(noun)
		isLink := among(link, "- – — to through thru")
		if !isLink && (closed && link != "and" || startsClause) && ts[:i].has(noun, adjective) && (startsClause || beginsClause(ts[next:])) {
			break
		}
		var run []evidence.FDI
		if len(t.teeth) > 0 && len(other.teeth) > 0 {
			run = along(t.teeth[len(t.teeth)-1], other.teeth[0])
		}
		if hyphens++; link != "-" {
			hyphens = 0
		}
		isChain := hyphens > 1 || ts.at(next+1).in(text) == "-" && ts.at(next+2).isNumbered()
		switch {
		case isLink && link != "-" && run != nil && !isChain:
			t.teeth = append(t.teeth, run[1:]...)
		case link == "-" && !isChain:
			spanned = append(spanned, run...)
			fallthrough
		default:
			t.teeth = append(t.teeth, other.teeth...)
		}
		t.end, i, closed = other.end, next, closed || strings.HasSuffix(link, "and")
	}
	t.through = spanned
	return t, i
}

// beginsClause reports whether a list of teeth is followed by what is said of it.
func beginsClause(ts termList) bool {
	i := slices.IndexFunc(ts, func(t term) bool { return !t.is(teeth, toothWord, comma, and) })
	return ts.at(i).is(verb, adjective, affirmation) && i > 0 && ts[i-1].is(teeth)
}

// resolve gives teeth that are named in words their numbers, or makes a region of them if the name leaves doubt.
func resolve(ts termList, jaw, side evidence.Label) {
	var previous toothName
	for i := range ts {
		t := &ts[i]
		if !t.is(teeth, region) || t.isNumbered() || t.teeth != nil {
			continue
		}
		near := ts[i+1:]
		if end := near.index(comma, and, stop, teeth, with); end >= 0 {
			near = near[:end]
		}
		name := t.name
		name.jaw = cmp.Or(name.jaw, jawIn(near), previous.jaw, jawIn(ts[:i]), jaw)
		name.side = cmp.Or(name.side, near.first(sideWord).sense, previous.side, side)
		if ts.at(i-1).is(sideWord) && t.name.side == "" {
			name.side = ts[i-1].sense
		}
		if t.sense == present {
			name.places = "1234567" // a dentition is called complete without its third molars
		}
		previous, t.teeth = name, name.positions()
		// "Molars" with no jaw, or one molar with no side, could be any of several.
		if t.sense == "" && (name.jaw == "" && (name.vague || !name.plural) || name.side == "" && !name.plural) {
			t.role = region
		}
	}
}
