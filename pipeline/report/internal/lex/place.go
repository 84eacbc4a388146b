package lex

import "dentinel/pipeline/evidence"

// A Side is what a text says of left and right. Unlike an [evidence.Side], it can name both.
type Side string

// The sides. The empty Side is that of a text that names none.
const (
	Left           = Side(evidence.Left)
	Right          = Side(evidence.Right)
	BothSides Side = both
)

// A Jaw is what a text says of upper and lower.
type Jaw string

// The jaws, spelled as the titles of their sections. The empty Jaw is that of a text that names none.
const (
	Maxilla  Jaw = "Maxilla"
	Mandible Jaw = "Mandible"
	BothJaws Jaw = both
)

const both = "both"

// SideOf returns a tooth's side.
func SideOf(tooth evidence.FDI) Side { return Side(tooth.Side()) }

// JawOf returns a tooth's jaw.
func JawOf(tooth evidence.FDI) Jaw {
	if tooth.Upper() {
		return Maxilla
	}
	return Mandible
}

// Fits reports whether what a text says allows for a side or a jaw.
func Fits[T Side | Jaw](said, actual T) bool { return said == "" || said == both || said == actual }

// Joined returns what two sides or two jaws mean together.
func Joined[T Side | Jaw](a, b T) T {
	if a == "" || a == b {
		return b
	}
	return both
}

// JoinedSense is [Joined] for the senses of two side words, or of two jaw words.
func JoinedSense(a, b Term) Sense {
	if a.Is(JawWord) {
		return Joined(a.Jaw(), b.Jaw())
	}
	return Joined(a.Side(), b.Side())
}

// CommonOf returns the side or the jaw that some teeth share, or "".
func CommonOf[T Side | Jaw](positions []evidence.FDI, of func(evidence.FDI) T) T {
	var common T
	for _, p := range positions {
		common = Joined(common, of(p))
	}
	if common == both {
		return ""
	}
	return common
}

// SidesOf lists the right and the left for both sides, and otherwise the one side, which may be empty.
func SidesOf(side Side) []evidence.Side {
	if side == BothSides {
		return []evidence.Side{evidence.Right, evidence.Left}
	}
	return []evidence.Side{evidence.Side(side)}
}

// JawIn returns the jaws that some terms name.
func JawIn(ts Terms) Jaw {
	var jaw Jaw
	for _, t := range ts {
		switch {
		case t.Jaw() != "":
			jaw = Joined(jaw, t.Jaw())
		case t.Sense == evidence.MaxillaNotIncluded:
			jaw = Joined(jaw, Maxilla)
		}
	}
	return jaw
}

// JawNamed returns the first jaw that some words name, or "".
func JawNamed(ts Tokens) Jaw {
	for _, t := range ts {
		if Among(t.Text, "upper maxillary") {
			return Maxilla
		} else if Among(t.Text, "lower mandibular") {
			return Mandible
		}
	}
	return ""
}

// JawTitled returns the jaw that a section is about, or "".
func JawTitled(title string) Jaw {
	if jaw := Jaw(title); jaw == Maxilla || jaw == Mandible {
		return jaw
	}
	return ""
}
