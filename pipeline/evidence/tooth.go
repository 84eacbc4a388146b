package evidence

import "strings"

// Positions returns the 32 positions in arch order: the upper arch, then the lower, each from the
// patient's right to the left (18…11, 21…28, 48…41, 31…38).
func Positions() []FDI {
	return []FDI{
		18, 17, 16, 15, 14, 13, 12, 11, 21, 22, 23, 24, 25, 26, 27, 28,
		48, 47, 46, 45, 44, 43, 42, 41, 31, 32, 33, 34, 35, 36, 37, 38,
	}
}

// Valid reports whether t is one of the 32 positions.
func (t FDI) Valid() bool { return t >= 11 && t <= 48 && t.FromMidline() >= 1 && t.FromMidline() <= 8 }

// Quadrant returns t's first digit: 1 is the patient's upper right, 2 upper left, 3 lower left and 4 lower right.
func (t FDI) Quadrant() int { return int(t) / 10 }

// FromMidline returns t's second digit, its place in the quadrant: 1 is the central incisor, and 8 the third molar.
func (t FDI) FromMidline() int { return int(t) % 10 }

// Upper reports whether t lies in the maxilla.
func (t FDI) Upper() bool { return t.Valid() && t.Quadrant() <= 2 }

// Side returns the patient's side on which t lies, or "" if t is not valid.
func (t FDI) Side() Side {
	switch {
	case !t.Valid():
		return ""
	case t.Quadrant() == 2 || t.Quadrant() == 3:
		return Left
	}
	return Right
}

// Twin returns the same position across the midline, or 0 if t is not valid.
func (t FDI) Twin() FDI {
	switch {
	case !t.Valid():
		return 0
	case t.Quadrant()%2 == 1:
		return t + 10
	}
	return t - 10
}

// ThirdMolar reports whether t is the position of a wisdom tooth.
func (t FDI) ThirdMolar() bool { return t.Valid() && t.FromMidline() == 8 }

// OverCanal reports whether t lies over the mandibular canal, as the lower second premolars and molars do.
// Only these teeth have their distance to the canal measured.
func (t FDI) OverCanal() bool { return t.Valid() && !t.Upper() && t.FromMidline() >= 5 }

var toothNames = [8]string{
	"central incisor", "lateral incisor", "canine", "first premolar", "second premolar",
	"first molar", "second molar", "third molar",
}

// Name returns t's name within its quadrant, such as "first molar", or "" if t is not valid.
func (t FDI) Name() string {
	if !t.Valid() {
		return ""
	}
	return toothNames[t.FromMidline()-1]
}

// Kind returns "incisor", "canine", "premolar" or "molar", or "" if t is not valid.
func (t FDI) Kind() string {
	name := t.Name()
	return name[strings.LastIndex(name, " ")+1:]
}

// Universal returns t's number in the Universal system (1–32), or 0 if t is not valid.
func (t FDI) Universal() int {
	if !t.Valid() {
		return 0
	}
	before := 8 * (t.Quadrant() - 1)
	if t.Quadrant()%2 == 1 {
		return before + 9 - t.FromMidline()
	}
	return before + t.FromMidline()
}
