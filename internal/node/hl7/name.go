package hl7

import "strings"

// Both standards begin a name with the family name, the given name and further names. DICOM then has the prefix before
// the suffix, and HL7 after it.

// nameParts returns those of a DICOM name in HL7's order, from the first script in which it is written.
func nameParts(name string) []string {
	group, _, _ := strings.Cut(strings.TrimLeft(name, "^= "), "=")
	if first, _, _ := strings.Cut(name, "="); strings.Trim(first, "^ ") != "" {
		group = first // Its family name may be empty.
	}
	p := make([]string, 5)
	copy(p, strings.SplitN(group, "^", len(p)))
	return []string{p[0], p[1], p[2], p[4], p[3]}
}

// dicomName reads a field of the data type XPN. Of several names it takes the legal one, or else the first.
func dicomName(field value) string {
	name := field.first()
	for _, other := range field.repetitions() {
		if other.component(7).text() == "L" {
			name = other
			break
		}
	}
	var parts []string
	for _, number := range []int{1, 2, 3, 5, 4} {
		// DICOM has no way to escape its own delimiters.
		parts = append(parts, strings.NewReplacer("^", " ", "=", " ").Replace(name.component(number).text()))
	}
	return strings.TrimRight(strings.Join(parts, "^"), "^ ")
}
