package sr

import (
	"slices"
	"strings"

	"dentinel/internal/dicom"
)

var (
	reasonForRequest   = dicom.Define(0x00401002, "LO", "ReasonForTheRequestedProcedure")
	codedReason        = dicom.Define(0x0040100A, "SQ", "ReasonForRequestedProcedureCodeSequence")
	reasonForStudy     = dicom.Define(0x00321030, "LO", "ReasonForStudy")
	reasonForVisit     = dicom.Define(0x00321066, "UT", "ReasonForVisit")
	admittingDiagnoses = dicom.Define(0x00081080, "LO", "AdmittingDiagnosesDescription")
	patientHistory     = dicom.Define(0x001021B0, "LT", "AdditionalPatientHistory")

	// reasonTags are where scanners and worklists put the reason for a study.
	reasonTags = []dicom.Tag{
		reasonForRequest, codedReason, reasonForStudy, reasonForVisit, admittingDiagnoses, patientHistory,
	}
)

// reasonOf joins the reasons that a scan's orders and its own attributes give, each once.
func reasonOf(header *dicom.Dataset) string {
	var reasons []string
	for _, d := range append(slices.Clone(header.Items(dicom.RequestAttributesSequence)), header) {
		for _, tag := range reasonTags {
			reason := d.String(tag)
			if tag == codedReason {
				reason = d.Item(tag).String(dicom.CodeMeaning)
			}
			if reason != "" && !slices.Contains(reasons, reason) {
				reasons = append(reasons, reason)
			}
		}
	}
	return strings.Join(reasons, "; ")
}
