package volume

import (
	"cmp"
	"strconv"
	"strings"

	"dentinel/internal/dicom"
)

// AgeYears is the patient's age at the scan, at least 1, or 0 if unknown. If the stated age and the birth date
// disagree, the lower age counts, because a child's teeth must not be numbered as an adult's.
func AgeYears(header *dicom.Dataset) int {
	stated, counted := statedAge(header.String(dicom.PatientAge)), 0
	born, scanned := dateOf(header, dicom.PatientBirthDate),
		cmp.Or(dateOf(header, dicom.StudyDate), dateOf(header, dicom.AcquisitionDate))
	// Software fills an unknown birth date with the day of the scan.
	if born > 0 && scanned > born {
		counted = max(1, (scanned-born)/10000)
	}
	if stated > 0 && counted > 0 {
		return min(stated, counted)
	}
	return max(stated, counted)
}

// statedAge reads an age string such as 045Y or 018M.
func statedAge(text string) int {
	digits := strings.TrimRight(text, "DWMY")
	n, err := strconv.Atoi(digits)
	if err != nil || n <= 0 {
		return 0
	}
	perYear := map[string]int{"D": 365, "W": 52, "M": 12}[text[len(digits):]]
	return max(1, n/max(1, perYear))
}

// dateOf returns the number YYYYMMDD, or 0.
func dateOf(header *dicom.Dataset, tag dicom.Tag) int {
	text := strings.NewReplacer(".", "", "-", "").Replace(header.String(tag))
	if n, err := strconv.Atoi(text); err == nil && len(text) == len("YYYYMMDD") {
		return n
	}
	return 0
}
