package parse

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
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
	isFDI, isUniversal, hashed := strings.Contains(text, "FDI"),
		strings.Contains(strings.ToLower(text), "universal"), false
	for _, match := range numberedTeeth.FindAllStringSubmatch(text, -1) {
		hashed = hashed || strings.Contains(match[0], "#")
		for _, digits := range anyNumber.FindAllString(match[2], -1) {
			n, err := strconv.Atoi(digits)
			isFDI = isFDI || lex.ReadFDI(digits) != 0 && (err != nil || n > 32)
			isUniversal = isUniversal || err == nil && n >= 1 && n <= 32 && lex.ReadFDI(digits) == 0 && (hashed || n > 10)
		}
	}
	return notation{isUniversal && !isFDI, hashed && !isUniversal && !isFDI, hyphenList.MatchString(text)}
}

// tooth reads a number as a tooth. For a primary tooth, or where the notation is undecided, it
// reports true and returns no position.
func (n notation) tooth(digits string) (tooth []evidence.FDI, ok bool) {
	value, err := strconv.Atoi(digits)
	switch {
	case n.universal:
		tooth = lex.Filter(evidence.Positions(), func(p evidence.FDI) bool { return p.Universal() == value })
		return tooth, len(tooth) > 0
	case n.undecided:
		return nil, err == nil
	case lex.ReadFDI(digits) != 0:
		return []evidence.FDI{lex.ReadFDI(digits)}, true
	}
	digits = strings.Replace(digits, ".", "", 1)
	isPrimary := len(digits) == 2 && digits[0] >= '5' && digits[0] <= '8' && digits[1] >= '1' && digits[1] <= '5'
	return nil, isPrimary
}

// scan turns a sentence into terms. A word that is not in the lexicon becomes an unknown term.
func (n notation) scan(ts lex.Tokens) lex.Terms {
	ts = ts.Without(lex.Articles)
	var all lex.Terms
	for len(ts) > 0 {
		t, length := n.next(ts, all)
		t.Span = lex.Span{Start: ts[0].Start, End: ts[length-1].End}
		all, ts = append(all, t), ts[length:]
	}
	return all
}

var palmer = map[string]string{"ur": "1", "ul": "2", "ll": "3", "lr": "4"}

func (n notation) next(ts lex.Tokens, before lex.Terms) (lex.Term, int) {
	if name, length := lex.ReadToothName(ts); length > 0 {
		isRegion := lex.Among(strings.TrimSuffix(ts.At(length), "s"), "region area sector zone level segment")
		if name.Vague && !name.Plural || isRegion {
			return lex.Term{Role: region, Name: name}, length
		}
		return lex.Term{Role: lex.Teeth, Name: name}, length
	}
	if name, length := readQuadrants(ts); length > 0 {
		return lex.Term{Role: region, Teeth: name}, length
	}
	if tooth := lex.ReadFDI(palmer[ts.At(0)] + ts.At(1)); tooth != 0 && len(ts.At(1)) == 1 {
		return lex.Term{Role: lex.Teeth, Teeth: []evidence.FDI{tooth}}, 2
	}
	if ts[0].IsNumber() {
		if t, length := readFigure(ts, before); length > 0 {
			return t, length
		}
		if tooth, ok := n.tooth(ts[0].Text); ok {
			return lex.Term{Role: lex.Teeth, Teeth: tooth}, 1
		}
	}
	if e, length := parserLexicon().Match(ts); e != nil {
		t := lex.Term{Role: e.Role, Sense: e.Sense}
		if t.Role == lex.Teeth {
			t.Name.Jaw = lex.JawNamed(ts[:length])
		}
		return t, length
	}
	switch ts[0].Text {
	case "(", "[":
		return lex.Term{Role: lex.Opening}, 1
	case ")", "]":
		return lex.Term{Role: lex.Closing}, 1
	case "age", "aged", "grade", "class", "stage", "type", "slice", "image", "figure", "page", "torque", "id",
		"section", "sections":
		if len(ts) > 1 && ts[1].IsNumber() {
			return lex.Term{}, 2
		}
	}
	return lex.Term{}, 1
}

const otherUnits = "cm % kv kvp ma mas mgy hu ncm ml cc s sec seconds year years y yo yrs month months week weeks " +
	"days µm um microns slices " +
	"january february march april may june july august september october november december"

// readFigure reads numbers that are no teeth: "4.1 x 12 mm", "11-13 mm", "45 years", a date.
func readFigure(ts lex.Tokens, before lex.Terms) (lex.Term, int) {
	previous := before.At(len(before) - 1)
	if previous.Sense == lex.Of || previous.Is(lex.Colon) {
		previous = before.At(len(before) - 2)
	}
	if lex.Among(ts.At(1), "/ -") && ts.At(3) == ts.At(1) &&
		(len(ts.At(4)) == 4 || len(ts.At(0)) == 4 || strings.HasPrefix(ts.At(2), "0")) && ts.At(4) != "" {
		return lex.Term{}, 5
	}
	// In "at 36 and 12 mm long" the first number is a tooth.
	joiners := "x by"
	if !previous.Is(lex.ToothWord, lex.Teeth, lex.Preposition, lex.Comma, lex.And) && len(before) > 0 {
		joiners += " - – to and"
	}
	t, n := lex.Term{Role: lex.Figure}, 0
	for {
		value, _ := strconv.ParseFloat(ts[n].Text, 64)
		t.Values, n = append(t.Values, value), n+1
		if lex.Among(ts.At(n), lex.Millimetres) && ts.At(n+1) == "x" {
			n++
		}
		isRange := lex.Among(ts.At(n), "- – to") && !previous.Is(lex.ToothWord) && lex.Among(ts.At(n+2), lex.Millimetres) &&
			ts.At(n+1) >= ts.At(n-1) && lex.ReadFDI(ts.At(n-1)) < 20
		if n+1 >= len(ts) || !ts[n+1].IsNumber() || !lex.Among(ts.At(n), joiners) && !isRange {
			break
		}
		n++
	}
	switch unit := ts.At(n); {
	case lex.Among(unit, lex.Millimetres):
		return t, n + 1
	case lex.Among(unit, lex.Degrees):
		t.Sense = lex.Angle
		return t, n + 1
	case unit == "cm":
		for i := range t.Values {
			t.Values[i] *= 10
		}
		return t, n + 1
	case lex.Among(unit, otherUnits) && (unit != "may" || len(ts.At(n+1)) == 4 && ts[n+1].IsNumber()):
		return lex.Term{}, n + 1
	case ts.At(1) == "x" && n > 1,
		previous.Is(lex.Quantity) && before.At(len(before)-1).Sense != lex.Of && before.At(len(before)-2).Role != lex.Figure:
		return t, n
	}
	return lex.Term{}, 0
}

var quadrantWords = map[string]int{
	"1": 1, "2": 2, "3": 3, "4": 4, "i": 1, "ii": 2, "iii": 3, "iv": 4, "first": 1, "second": 2, "third": 3, "fourth": 4,
}

// readQuadrants reads "3rd and 4th quadrants", "quadrant IV", "Q2" or "lower left quadrant".
func readQuadrants(ts lex.Tokens) ([]evidence.FDI, int) {
	const quadrant = "quadrant quadrants q hemiarch"
	var numbers []int
	leads := lex.Among(ts.At(0), quadrant)
	n := 0
	if leads {
		n = 1
	}
	for quadrantWords[ts.At(n)] != 0 {
		numbers, n = append(numbers, quadrantWords[ts.At(n)]), n+1
		if lex.Among(ts.At(n), "st nd rd th ° º") {
			n++
		}
		if lex.Among(ts.At(n), "and , - /") && quadrantWords[ts.At(n+1)] != 0 {
			n++
		} else {
			break
		}
	}
	if numbers != nil && (leads || lex.Among(ts.At(n), quadrant)) {
		if !leads {
			n++
		}
		isNamed := func(p evidence.FDI) bool { return slices.Contains(numbers, p.Quadrant()) }
		return lex.Filter(evidence.Positions(), isNamed), n
	}
	if len(ts) > 2 && lex.Among(ts.At(2), quadrant) {
		for i := range 2 {
			if jaw := lex.JawNamed(ts[i : i+1]); jaw != "" && lex.Among(ts.At(1-i), "left right") {
				return lex.ToothName{Jaw: jaw, Side: lex.Side(ts.At(1 - i))}.Positions(), 3
			}
		}
	}
	return nil, 0
}

// joinLists makes one term of each list or range of teeth, and of "left and right".
func joinLists(text string, ts lex.Terms) lex.Terms {
	var all lex.Terms
	for i := 0; i < len(ts); i++ {
		t := ts[i]
		switch {
		case t.IsNumbered():
			t, i = joinTeeth(text, ts, i)
			for n := len(all) - 1; n >= 0 && all[n].Is(lex.ToothWord, lex.Preposition, lex.Filler); n-- {
				t.Located = t.Located || all[n].Is(lex.Preposition)
			}
			// In "the lower left first molar 36" the number replaces the name.
			if last := all.At(len(all) - 1); last.Is(lex.Teeth, region) && last.Name.Places != "" {
				t.Start, all = last.Start, all[:len(all)-1]
			}
		case t.Is(lex.SideWord, lex.JawWord) && ts.At(i+1).Is(lex.And, lex.Or) && ts.At(i+2).Role == t.Role &&
			(t.Is(lex.JawWord) || !all.Has(lex.Course)):
			t.Sense, t.End, i = lex.JoinedSense(t, ts[i+2]), ts[i+2].End, i+2
		}
		all = append(all, t)
	}
	return all
}

func joinTeeth(text string, ts lex.Terms, i int) (lex.Term, int) {
	t := ts[i]
	t.Teeth = slices.Clone(t.Teeth)
	var spanned []evidence.FDI
	hyphens, closed := 0, false
	for {
		next, link := i+1, ""
		for ; next < len(ts) && next < i+5 && !ts[next].IsNumbered(); next++ {
			if word := strings.ToLower(ts[next].In(text)); !ts[next].Is(lex.ToothWord) &&
				!lex.Among(word, "position positions up") {
				link += word
			}
		}
		other := ts.At(next)
		if !other.IsNumbered() || !lex.Among(cmp.Or(link, ","), ", and ,and or & / + - – — to through thru") {
			break
		}
		// "A crown on 35, and 36 is missing" starts a clause, and so does "…, 36: missing".
		startsClause := ts.At(next+1).Is(verb, lex.Colon) ||
			ts.At(next+1).Is(lex.Adjective) && link != "and" && ts[:i].Has(lex.Noun)
		isLink := lex.Among(link, "- – — to through thru")
		if !isLink && (closed && link != "and" || startsClause) && ts[:i].Has(lex.Noun, lex.Adjective) &&
			(startsClause || beginsClause(ts[next:])) {
			break
		}
		var run []evidence.FDI
		if len(t.Teeth) > 0 && len(other.Teeth) > 0 {
			run = lex.Along(t.Teeth[len(t.Teeth)-1], other.Teeth[0])
		}
		if hyphens++; link != "-" {
			hyphens = 0
		}
		isChain := hyphens > 1 || ts.At(next+1).In(text) == "-" && ts.At(next+2).IsNumbered()
		switch {
		case isLink && link != "-" && run != nil && !isChain:
			t.Teeth = append(t.Teeth, run[1:]...)
		case link == "-" && !isChain:
			spanned = append(spanned, run...)
			fallthrough
		default:
			t.Teeth = append(t.Teeth, other.Teeth...)
		}
		t.End, i, closed = other.End, next, closed || strings.HasSuffix(link, "and")
	}
	t.Through = spanned
	return t, i
}

// beginsClause reports whether a list of teeth is followed by what is said of it.
func beginsClause(ts lex.Terms) bool {
	i := slices.IndexFunc(ts, func(t lex.Term) bool { return !t.Is(lex.Teeth, lex.ToothWord, lex.Comma, lex.And) })
	return ts.At(i).Is(verb, lex.Adjective, lex.Affirmation) && i > 0 && ts[i-1].Is(lex.Teeth)
}

// resolve gives teeth that are named in words their numbers, or makes a region of them if the name leaves doubt.
func resolve(ts lex.Terms, jaw lex.Jaw, side lex.Side) {
	var previous lex.ToothName
	for i := range ts {
		t := &ts[i]
		if !t.Is(lex.Teeth, region) || t.IsNumbered() || t.Teeth != nil {
			continue
		}
		near := ts[i+1:]
		if end := near.Index(lex.Comma, lex.And, lex.Stop, lex.Teeth, lex.With); end >= 0 {
			near = near[:end]
		}
		name := t.Name
		name.Jaw = cmp.Or(name.Jaw, lex.JawIn(near), previous.Jaw, lex.JawIn(ts[:i]), jaw)
		name.Side = cmp.Or(name.Side, near.First(lex.SideWord).Side(), previous.Side, side)
		if ts.At(i-1).Is(lex.SideWord) && t.Name.Side == "" {
			name.Side = ts[i-1].Side()
		}
		if t.Sense == lex.Present {
			name.Places = "1234567" // a dentition is called complete without its third molars
		}
		previous, t.Teeth = name, name.Positions()
		// "Molars" with no jaw, or one molar with no side, could be any of several.
		if t.Sense == nil && (name.Jaw == "" && (name.Vague || !name.Plural) || name.Side == "" && !name.Plural) {
			t.Role = region
		}
	}
}
