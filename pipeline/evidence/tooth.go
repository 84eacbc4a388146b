package evidence

// Positions returns the 32 positions in arch order: the upper arch, then the lower, each from the
// patient's right to the left (18…11, 21…28, 48…41, 31…38).
func Positions() []FDI {
	return []FDI{
		18, 17, 16, 15, 14, 13, 12, 11, 21, 22, 23, 24, 25, 26, 27, 28,
		48, 47, 46, 45, 44, 43, 42, 41, 31, 32, 33, 34, 35, 36, 37, 38,
	}
}

// Valid reports whether t is one of the 32 positions.
func (t FDI) Valid() bool { return t >= 11 && t <= 48 && t%10 >= 1 && t%10 <= 8 }

// Upper reports whether t lies in the maxilla.
func (t FDI) Upper() bool { return t.Valid() && t < 30 }

// Side returns the patient's side on which t lies, or "" if t is not valid.
func (t FDI) Side() Side {
	switch {
	case !t.Valid():
		return ""
	case t/10 == 2 || t/10 == 3:
		return Left
	}
	return Right
}

// Universal returns t's number in the Universal system (1–32), or 0 if t is not valid.
func (t FDI) Universal() int {
	if !t.Valid() {
		return 0
	}
	before, fromMidline := 8*(int(t)/10-1), int(t)%10
	if t/10%2 == 1 {
		return before + 9 - fromMidline
	}
	return before + fromMidline
}
