package evidence

// These reasons for leaving a label open describe the model, and so read alike on every scan.
const (
	SwitchedOff = "not reliable enough with this model"
	NotRuledOut = "none seen, but this model cannot rule them out"
)

// These reasons say that there was nothing to assess or to measure.
const (
	NoTeeth            = "no numbered teeth in view"
	NoPosteriorGap     = "no posterior gap was measured"
	NothingBeyondRidge = "no canal or sinus beyond the ridge"
)

// OfModel reports whether a label is open because of what the model cannot do, and not because of the scan.
func (u Unassessed) OfModel() bool { return u.Reason == SwitchedOff || u.Reason == NotRuledOut }
