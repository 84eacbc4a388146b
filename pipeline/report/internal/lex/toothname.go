package lex

import (
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
)

// ReadFDI reads "36" or "3.6", or returns zero.
func ReadFDI(text string) evidence.FDI {
	if len(text) == 3 && text[1] == '.' {
		text = text[:1] + text[2:]
	}
	if n, err := strconv.Atoi(text); err == nil && len(text) == 2 && evidence.FDI(n).Valid() {
		return evidence.FDI(n)
	}
	return 0
}

// Along lists the positions from one to another of the same arch, or returns nil.
func Along(from, to evidence.FDI) []evidence.FDI {
	if !from.Valid() || !to.Valid() || from.Upper() != to.Upper() {
		return nil
	}
	all := evidence.Positions()
	i, j := slices.Index(all, from), slices.Index(all, to)
	run := all[min(i, j) : max(i, j)+1]
	if i > j {
		slices.Reverse(run)
	}
	return run
}

// A ToothName is teeth in words, such as "the lower left first molar". What it does not say is empty.
type ToothName struct {
	Jaw    Jaw
	Side   Side
	Places string // the second digits of their numbers
	Plural bool
	Vague  bool // "a molar", or "the molars", which need not be all of them
}

// Positions lists the teeth that a name fits.
func (n ToothName) Positions() []evidence.FDI {
	return Filter(evidence.Positions(), func(p evidence.FDI) bool {
		return Fits(n.Jaw, JawOf(p)) && Fits(n.Side, SideOf(p)) &&
			(n.Places == "" || strings.Contains(n.Places, strconv.Itoa(p.FromMidline())))
	})
}

var (
	ordinals   = map[string]int{"first": 0, "second": 1, "third": 2, "central": 0, "lateral": 1}
	toothKinds = map[string]string{
		"incisor": "12", "canine": "3", "cuspid": "3", "premolar": "45", "bicuspid": "45", "molar": "678", "eighth": "8",
	}
)

// ReadToothName reads a name at the start of some tokens, and returns how many it took.
func ReadToothName(ts Tokens) (ToothName, int) {
	const longest = 12
	var name ToothName
	var order []int
	for i := 0; i < min(len(ts), longest); i++ {
		word := ts[i].Text
		places, isKind := toothKinds[strings.TrimSuffix(word, "s")]
		ordinal, isOrdinal := ordinals[word]
		switch {
		case word == "wisdom" && Among(ts.At(i+1), "tooth teeth"):
			name.Places, name.Plural = "8", ts.At(i+1) == "teeth"
			return name, i + 2
		case isKind:
			name.Plural = strings.HasSuffix(word, "s")
			for _, n := range order {
				if n >= len(places) {
					return ToothName{}, 0
				}
				name.Places += places[n : n+1]
			}
			if order == nil {
				name.Places, name.Vague = places, len(places) > 1
			}
			return name, i + 1
		case isOrdinal:
			order = append(order, ordinal)
		case Among(word, "1 2 3") && Among(ts.At(i+1), "st nd rd"):
			order, i = append(order, int(word[0]-'1')), i+1
		case Among(word, "upper maxillary superior"):
			name.Jaw = Joined(name.Jaw, Maxilla)
		case Among(word, "lower mandibular inferior"):
			name.Jaw = Joined(name.Jaw, Mandible)
		case Among(word, "left right"):
			name.Side = Joined(name.Side, Side(word))
		case word == "all" && ts.At(i+1) == "four" && Among(ts.At(i+2), "third wisdom canines first second"):
			name.Jaw, name.Side, i = BothJaws, BothSides, i+1
		case word == "permanent":
		case i > 0 && Among(word, "and ,") && sameSort(ts.At(i-1), ts.At(i+1)):
		default:
			return ToothName{}, 0
		}
	}
	return ToothName{}, 0
}

// sameSort reports whether two words are both sides, both jaws or both ordinals, as in "left and right".
func sameSort(a, b string) bool {
	sorts := []string{"left right", "upper lower maxillary mandibular", "first second third central lateral st nd 2 3"}
	return slices.ContainsFunc(sorts, func(words string) bool { return Among(a, words) && Among(b, words) })
}
