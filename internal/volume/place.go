package volume

import "dentinel/internal/dicom"

// Place tells apart the slices to which an exporter has given one SOP Instance UID.
type Place struct {
	Number   int        `json:"n"`
	Position [3]float64 `json:"at"`
}

// PlaceOf reads a header as far as its ImagePositionPatient. It returns nil for what is no single slice.
func PlaceOf(header *dicom.Dataset) *Place {
	position := header.Floats(dicom.ImagePositionPatient)
	if position == nil && header.String(dicom.SOPClassUID) != dicom.CTImageStorage {
		return nil
	}
	p := new(Place)
	p.Number, _ = header.Int(dicom.InstanceNumber)
	copy(p.Position[:], position)
	return p
}

// SameSlice reports whether two images with one UID are versions of one slice. A corrected copy may have another number
// or another position, so one of them is enough, unless the series has no other UID.
func SameSlice(a, b *Place, onlyUID bool) bool {
	return a == nil || b == nil || *a == *b || !onlyUID && (a.Number == b.Number || a.Position == b.Position)
}
