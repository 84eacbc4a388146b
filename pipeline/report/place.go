package report

import "dentinel/pipeline/evidence"

// The jaws have the titles of their sections.
const (
	upperJaw = "Maxilla"
	lowerJaw = "Mandible"
)

func jawOf(tooth evidence.FDI) evidence.Label {
	if tooth.Upper() {
		return upperJaw
	}
	return lowerJaw
}

func fits(said, actual evidence.Label) bool { return said == "" || said == both || said == actual }

// joined is the sense of two sides or two jaws together.
func joined(a, b evidence.Label) evidence.Label {
	if a == "" || a == b {
		return b
	}
	return both
}

func sideOf(tooth evidence.FDI) evidence.Label { return evidence.Label(tooth.Side()) }

// commonOf returns the side or the jaw that some teeth share, or "".
func commonOf(positions []evidence.FDI, of func(evidence.FDI) evidence.Label) evidence.Label {
	var common evidence.Label
	for _, p := range positions {
		common = joined(common, of(p))
	}
	if common == both {
		return ""
	}
	return common
}

func sidesOf(side evidence.Label) []evidence.Side {
	if side == both {
		return []evidence.Side{evidence.Right, evidence.Left}
	}
	return []evidence.Side{evidence.Side(side)}
}

// jawIn returns the jaws that some terms name.
func jawIn(ts termList) evidence.Label {
	var jaw evidence.Label
	for _, t := range ts {
		switch {
		case t.is(jawWord) || t.sense == lowerJaw:
			jaw = joined(jaw, t.sense)
		case t.sense == evidence.MaxillaNotIncluded:
			jaw = joined(jaw, upperJaw)
		}
	}
	return jaw
}

func jawNamed(ts tokens) evidence.Label {
	for _, t := range ts {
		if among(t.text, "upper maxillary") {
			return upperJaw
		} else if among(t.text, "lower mandibular") {
			return lowerJaw
		}
	}
	return ""
}

// jawTitled returns the jaw that a section is about, or "".
func jawTitled(title string) evidence.Label {
	if title == upperJaw || title == lowerJaw {
		return evidence.Label(title)
	}
	return ""
}
