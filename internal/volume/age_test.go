package volume

import (
	"testing"

	"dentinel/internal/dicom"
)

func TestAgeYears(t *testing.T) {
	for _, c := range []struct {
		age, born string
		want      int
	}{
		{"045Y", "", 45}, {"9", "", 9}, {"030M", "", 2}, {"003W", "", 1}, {"000Y", "", 0}, {"old", "19", 0},
		{"", "20080615", 12}, {"", "20080616", 11}, {"", "2008.06.16", 11}, {"", "20200615", 0}, {"", "20300101", 0},
		{"040Y", "20100101", 10}, {"008Y", "19000101", 8},
	} {
		header := dicom.New().Set(dicom.StudyDate, "20200615").Set(dicom.PatientAge, c.age).Set(dicom.PatientBirthDate,
			c.born)
		if got := AgeYears(header); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
}
