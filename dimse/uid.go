package dimse

import (
	"slices"
	"strings"

	"dentinel/internal/dicom"
)

const (
	applicationContext = "1.2.840.10008.3.1.1.1"

	verification       = dicom.Verification
	commitment         = dicom.StorageCommitmentPushModel
	commitmentInstance = "1.2.840.10008.1.20.1.1"
	studyRootFind      = dicom.StudyRootFind
	studyRootMove      = dicom.StudyRootMove
	studyRootGet       = dicom.StudyRootGet

	implicitLittle = dicom.ImplicitVRLittleEndian
	explicitLittle = dicom.ExplicitVRLittleEndian
)

// nativeSyntaxes serve for every message but C-STORE, the preferred one first.
var nativeSyntaxes = []string{explicitLittle, implicitLittle}

// IsStorageClass reports whether uid lies under the root of the standard's composite storage SOP classes.
func IsStorageClass(uid string) bool {
	return strings.HasPrefix(uid, "1.2.840.10008.5.1.4.1.1.")
}

// mayBeLossy reports whether choosing this syntax could make a sender discard detail.
func mayBeLossy(syntax string) bool {
	process, compressed := strings.CutPrefix(syntax, "1.2.840.10008.1.2.4.")
	return compressed && !slices.Contains([]string{"57", "70", "80", "90", "92", "110", "201", "202"}, process)
}

// trim removes the padding of a UID or AE title. Peers pad either with spaces or with NULs.
func trim(padded []byte) string {
	return strings.Trim(string(padded), " \x00")
}
