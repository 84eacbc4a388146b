package analyze

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/volume"
	"dentinel/sr"
)

// NotAnalysed ends a request whose analysis crashed or hung, with a report that gives the reason.
// It reads only headers and loads no native code.
func NotAnalysed(ctx context.Context, dir string, request Request, reason string) (Outcome, error) {
	if err := ctx.Err(); err != nil {
		return Outcome{}, err
	}
	if err := clearResults(dir); err != nil {
		return Outcome{}, err
	}
	return writeOutcome(dir, request, Outcome{State: Failed, Reason: reason})
}

// writeOutcome writes the outcome of a job. For a refused or failed scan it first writes a "Not analysed" report.
func writeOutcome(dir string, request Request, outcome Outcome) (Outcome, error) {
	outcome.Version = Version
	if outcome.State == Refused || outcome.State == Failed {
		if header := volume.FirstHeader(request.sources(dir), request.volumeOptions()); header != nil {
			report, err := sr.NotAnalysed(request.Header(header), outcome.Reason, request.resultOptions(outcome.Reason))
			if err != nil {
				return outcome, err
			}
			if outcome.Objects, err = writeObjects(dir, report); err != nil {
				return outcome, err
			}
		}
	}
	return outcome, WriteJSON(dir, OutcomeFile, outcome)
}

// withSetting adds to an error about a scan's orientation the setting that corrects it. Directed says that a stated
// slice direction placed the slices.
func withSetting(err error, request Request, directed bool) error {
	wrong, ok := errors.AsType[*anatomy.OrientationError](err)
	if !ok {
		return err
	}
	axes := cmp.Or(volume.Axes(request.Axes), volume.LPS).Then(wrong.Axes)
	advice := fmt.Sprintf("set this scanner's axes (--axes) to %s, or to %s if a scan with a known side shows that left "+
		"and right are then swapped", axes, axes.Mirrored())
	if directed {
		advice = "check this scanner's slice_direction (--slice-direction), and if that is right, " + advice
	}
	return fmt.Errorf("%w; %s", err, advice)
}

// Values of BodyPartExamined. Any other, such as HEAD, says nothing either way.
var (
	dentalParts = []string{"JAW", "MAXILLA", "MANDIBLE", "MOUTH", "TEETH", "TOOTH", "DENTAL"}
	remoteParts = []string{
		"CHEST", "THORAX", "LUNG", "HEART", "BREAST", "ABDOMEN", "LIVER", "KIDNEY", "COLON", "PELVIS", "CHESTABDOMEN",
		"ABDOMENPELVIS", "CHESTABDPELVIS",
		"TSPINE", "LSPINE", "SHOULDER", "ARM", "ELBOW", "WRIST", "HAND", "HIP", "LEG", "KNEE", "ANKLE", "FOOT", "EXTREMITY",
	}
)

func bodyPart(header *dicom.Dataset) string {
	return strings.ToUpper(header.String(dicom.BodyPartExamined))
}

// claimsDental reports whether a header says that the scan shows the jaws. Somebody expects a report on such a scan, so
// it is never skipped silently.
func claimsDental(header *dicom.Dataset) bool {
	return header.String(dicom.SOPClassUID) == dicom.XRay3DCraniofacialImageStorage ||
		slices.Contains(dentalParts, bodyPart(header))
}

// claimsElsewhere reports whether a header names a part of the body far from the jaws.
func claimsElsewhere(header *dicom.Dataset) bool {
	return slices.Contains(remoteParts, bodyPart(header))
}
