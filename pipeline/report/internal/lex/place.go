package lex

import "dentinel/pipeline/evidence"

// The jaws have the titles of their sections.
const (
	Maxilla  = "Maxilla"
	Mandible = "Mandible"
)

func JawOf(tooth evidence.FDI) evidence.Label {
	if tooth.Upper() {
		return Maxilla
	}
	return Mandible
}

func Fits(said, actual evidence.Label) bool { return said == "" || said == Both || said == actual }

// Joined is the sense of two sides or two jaws together.
func Joined(a, b evidence.Label) evidence.Label {
	if a == "" || a == b {
		return b
	}
	return Both
}

func SideOf(tooth evidence.FDI) evidence.Label { return evidence.Label(tooth.Side()) }

// CommonOf returns the side or the jaw that some teeth share, or "".
func CommonOf(positions []evidence.FDI, of func(evidence.FDI) evidence.Label) evidence.Label {
	var common evidence.Label
	for _, p := range positions {
		common = Joined(common, of(p))
	}
	if common == Both {
		return ""
	}
	return common
}

func SidesOf(side evidence.Label) []evidence.Side {
	if side == Both {
		return []evidence.Side{evidence.Right, evidence.Left}
	}
	return []evidence.Side{evidence.Side(side)}
}

// JawIn returns the jaws that some terms name.
func JawIn(ts Terms) evidence.Label {
	var jaw evidence.Label
	for _, t := range ts {
		switch {
		case t.Is(JawWord) || t.Sense == Mandible:
			jaw = Joined(jaw, t.Sense)
		case t.Sense == evidence.MaxillaNotIncluded:
			jaw = Joined(jaw, Maxilla)
		}
	}
	return jaw
}

func JawNamed(ts Tokens) evidence.Label {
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
func JawTitled(title string) evidence.Label {
	if title == Maxilla || title == Mandible {
		return evidence.Label(title)
	}
	return ""
}
