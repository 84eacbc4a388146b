// Package dicom reads and writes DICOM data sets, files and pixel data. It streams, and refuses input past its limits.
package dicom

import "fmt"

// Tag names an attribute: its group in the upper half, its element in the lower.
type Tag uint32

// VR is a value representation, such as "PN" (PS3.5 section 6.2).
type VR string

const (
	itemTag        Tag = 0xFFFEE000
	itemEndTag     Tag = 0xFFFEE00D
	sequenceEndTag Tag = 0xFFFEE0DD
)

type entry struct {
	vr      VR
	keyword string
}

var dictionary = map[Tag]entry{}

// Define adds an attribute to the dictionary, which implicit VR, the setters and error messages rely on.
// Call it only to initialise a package-level variable.
func Define(tag Tag, vr VR, keyword string) Tag {
	dictionary[tag] = entry{vr, keyword}
	return tag
}

// Group is the upper half of the tag.
func (t Tag) Group() uint16 { return uint16(t >> 16) }

// VR is the attribute's value representation in the dictionary, or UN.
func (t Tag) VR() VR {
	if e, ok := dictionary[t]; ok {
		return e.vr
	}
	if element := uint16(t); t.private() && element >= 0x10 && element <= 0xFF {
		return "LO" // a private creator
	}
	return "UN"
}

// String gives the keyword, where known, and the numbers: "Rows (0028,0010)".
func (t Tag) String() string {
	numbers := fmt.Sprintf("(%04X,%04X)", t.Group(), uint16(t))
	if e, ok := dictionary[t]; ok {
		return e.keyword + " " + numbers
	}
	return numbers
}

func (t Tag) private() bool { return t.Group()%2 == 1 }

func (t Tag) groupLength() bool { return uint16(t) == 0 }

// parseVR returns the VR that two bytes spell, or "".
func parseVR(b []byte) VR { return knownVRs[VR(b[:2])] }

var knownVRs = func() map[VR]VR {
	const all = "AEASATCSDADSDTFDFLISLOLTOBODOFOLOVOWPNSHSLSQSSSTSVTMUCUIULUNURUSUTUV"
	vrs := map[VR]VR{}
	for i := 0; i < len(all); i += 2 {
		vrs[VR(all[i:i+2])] = VR(all[i : i+2])
	}
	return vrs
}()

// long reports whether the length has 32 bits in explicit VR (PS3.5 section 7.1.2).
func (vr VR) long() bool {
	switch vr {
	case "SQ", "SV", "UC", "UR", "UT", "UV":
		return true
	}
	return vr.opaque()
}

func (vr VR) opaque() bool { return vr[0] == 'O' || vr == "UN" }

// width is the size of one binary number, or 0 for text and bytes.
func (vr VR) width() int {
	switch vr {
	case "US", "SS", "OW", "AT":
		return 2
	case "UL", "SL", "FL", "OF", "OL":
		return 4
	case "FD", "OD", "OV", "SV", "UV":
		return 8
	}
	return 0
}

func (vr VR) text() bool { return vr.width() == 0 && !vr.opaque() && vr != "SQ" }

// localised reports whether Specific Character Set applies.
func (vr VR) localised() bool {
	switch vr {
	case "SH", "LO", "ST", "LT", "UT", "UC", "PN":
		return true
	}
	return false
}

// prose reports whether the value is one text, in which backslashes and leading spaces count.
func (vr VR) prose() bool { return vr == "ST" || vr == "LT" || vr == "UT" || vr == "UR" }
