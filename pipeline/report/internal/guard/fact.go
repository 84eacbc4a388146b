package guard

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// A fact is the smallest claim. Two texts say the same if they hold the same facts.
type fact struct {
	polarity  lex.Polarity
	subject   lex.Sense
	tooth     evidence.FDI
	side      evidence.Side
	count     int
	qualifier string
	measured  string
}

// facts splits an assertion into a fact for each tooth and each measurement or detail. A finding with no tooth
// keeps these together, since only they distinguish it from another with its label.
func (a *assertion) facts() []fact {
	var all []fact
	for i, tooth := range a.places() {
		f := fact{
			polarity: a.polarity, subject: a.subject, tooth: tooth, side: evidence.Side(a.side), count: a.count,
			qualifier: a.qualifier,
		}
		var measured []string
		for name, value := range a.valuesAt(i) {
			measured = append(measured, name+" "+strconv.FormatFloat(value, 'f', -1, 64))
		}
		for _, d := range a.details {
			measured = append(measured, d.name+" "+d.value)
		}
		isPaired := a.subject == evidence.SinusesNotIncluded || a.subject == evidence.CondylesNotIncluded
		switch {
		case tooth != 0:
			if !a.presumed {
				all = append(all, f)
			}
			for _, f.measured = range measured {
				all = append(all, f)
			}
		case a.side == "" && a.label() != "" && (a.polarity != lex.Positive || isPaired):
			// What is denied or left open everywhere is so on each side.
			f.measured = strings.Join(lex.Sorted(measured), ", ")
			for _, f.side = range lex.SidesOf(lex.BothSides) {
				all = append(all, f)
			}
		default:
			f.measured = strings.Join(lex.Sorted(measured), ", ")
			all = append(all, f)
		}
	}
	return all
}

// valuesAt yields the measurements of an assertion's i-th tooth.
func (a *assertion) valuesAt(i int) func(yield func(string, float64) bool) {
	return func(yield func(string, float64) bool) {
		for _, m := range a.measures {
			if !yield(string(m.name), m.values[min(i, len(m.values)-1)]) {
				return
			}
		}
	}
}

// name says what a fact is about, for a message.
func (f fact) name() string {
	name := fmt.Sprint(f.subject)
	switch {
	case f.subject == lex.Present && f.tooth != 0:
		return fmt.Sprint("tooth ", f.tooth)
	case f.subject == lex.Present:
		name = "the teeth present"
	}
	if f.count > 1 {
		name = fmt.Sprint(f.count, " of ", name)
	}
	if f.tooth != 0 {
		return fmt.Sprint(name, " at ", f.tooth)
	}
	return name + lex.Pick(f.side != "" && lex.As[evidence.Label](f.subject).Side() == "", " on the "+string(f.side), "")
}

func (f fact) String() string {
	text := f.name()
	switch {
	case f.polarity == lex.Unknown:
		text += " as not assessed"
	case f.polarity == lex.Negative:
		text = "no " + text
	case f.subject == lex.Present:
		text += " as present"
	}
	if details := strings.TrimSpace(f.qualifier + " " + f.measured); details != "" {
		text += " (" + details + ")"
	}
	return text
}

func sortedFacts(facts map[fact]int) []fact {
	var all []fact
	for f := range facts {
		all = append(all, f)
	}
	slices.SortFunc(all, func(a, b fact) int { return cmp.Compare(a.String(), b.String()) })
	return all
}

// tallyFacts counts how often each fact is stated.
func tallyFacts(into map[fact]int, assertions []*assertion) map[fact]int {
	if into == nil {
		into = map[fact]int{}
	}
	for _, a := range assertions {
		for _, f := range a.facts() {
			into[f]++
		}
	}
	return into
}
