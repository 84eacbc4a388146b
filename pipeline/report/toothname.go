package report

import (
	"slices"
	"strconv"
	"strings"

	"dentinel/pipeline/evidence"
)

// fdi reads "36" or "3.6", or returns zero.
func fdi(text string) evidence.FDI {
	if len(text) == 3 && text[1] == '.' {
		text = text[:1] + text[2:]
	}
	if n, err := strconv.Atoi(text); err == nil && len(text) == 2 && evidence.FDI(n).Valid() {
		return evidence.FDI(n)
	}
	return 0
}

// along lists the positions from one to another of the same arch, or returns nil.
func along(from, to evidence.FDI) []evidence.FDI {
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

// A toothName is teeth in words, such as "the lower left first molar". What it does not say is empty.
type toothName struct {
	jaw, side evidence.Label
	places    string // the second digits of their numbers
	plural    bool
	vague     bool // "a molar", or "the molars", which need not be all of them
}

// positions lists the teeth that a name fits.
func (n toothName) positions() []evidence.FDI {
	return filter(evidence.Positions(), func(p evidence.FDI) bool {
		return fits(n.jaw, jawOf(p)) && fits(n.side, evidence.Label(p.Side())) &&
			(n.places == "" || strings.Contains(n.places, strconv.Itoa(int(p%10))))
	})
}

var (
	ordinals   = map[string]int{"first": 0, "second": 1, "third": 2, "central": 0, "lateral": 1}
	toothKinds = map[string]string{
		"incisor": "12", "canine": "3", "cuspid": "3", "premolar": "45", "bicuspid": "45", "molar": "678", "eighth": "8",
	}
)

// readToothName reads a name at the start of some tokens, and returns how many it took.
func readToothName(ts tokens) (toothName, int) {
	const longest = 12
	var name toothName
	var order []int
	for i := 0; i < min(len(ts), longest); i++ {
		word := ts[i].text
		places, isKind := toothKinds[strings.TrimSuffix(word, "s")]
		ordinal, isOrdinal := ordinals[word]
		switch {
		case word == "wisdom" && among(ts.at(i+1), "tooth teeth"):
			name.places, name.plural = "8", ts.at(i+1) == "teeth"
			return name, i + 2
		case isKind:
			name.plural = strings.HasSuffix(word, "s")
			for _, n := range order {
				if n >= len(places) {
					return toothName{}, 0
				}
				name.places += places[n : n+1]
			}
			if order == nil {
				name.places, name.vague = places, len(places) > 1
			}
			return name, i + 1
		case isOrdinal:
			order = append(order, ordinal)
		case among(word, "1 2 3") && among(ts.at(i+1), "st nd rd"):
			order, i = append(order, int(word[0]-'1')), i+1
		case among(word, "upper maxillary superior"):
			name.jaw = joined(name.jaw, upperJaw)
		case among(word, "lower mandibular inferior"):
			name.jaw = joined(name.jaw, lowerJaw)
		case among(word, "left right"):
			name.side = joined(name.side, evidence.Label(word))
		case word == "all" && ts.at(i+1) == "four" && among(ts.at(i+2), "third wisdom canines first second"):
			name.jaw, name.side, i = both, both, i+1
		case word == "permanent":
		case i > 0 && among(word, "and ,") && sameSort(ts.at(i-1), ts.at(i+1)):
		default:
			return toothName{}, 0
		}
	}
	return toothName{}, 0
}

func sameSort(a, b string) bool {
	sorts := []string{"left right", "upper lower maxillary mandibular", "first second third central lateral st nd 2 3"}
	return slices.ContainsFunc(sorts, func(words string) bool { return among(a, words) && among(b, words) })
}
