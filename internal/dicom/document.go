package dicom

import "bytes"

// Document returns the PDF that an object encapsulates, without the padding of its value.
func Document(object *Dataset) []byte {
	return bytes.TrimSuffix(object.Bytes(EncapsulatedDocument), []byte{0})
}
