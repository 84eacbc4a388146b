package anatomy

// youngest is the age from which the permanent teeth can be numbered.
const youngest = 12

// WithholdIfChild takes back every position of a patient who is too young. An age of 0 is unknown.
func (a *Anatomy) WithholdIfChild(ageYears int) {
	if ageYears > 0 && ageYears < youngest {
		a.Withhold("patient under 12")
	}
}
