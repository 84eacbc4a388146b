package review_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"dentinel/internal/dicom"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
	"dentinel/internal/testkit/reviewtest"
	"dentinel/pipeline/evidence"
)

func TestSectionsGoOnlyToADestinationThatAsksForThem(t *testing.T) {
	t.Parallel()
	planner, pacs := peertest.StartStoreSCP(t, ""), peertest.StartStoreSCP(t, "")
	n := reviewtest.Start(t, t.TempDir(), fmt.Sprintf("destinations: [{name: pacs, ae_title: PACS, address: %q, "+
		"release: after_review}, {name: planner, ae_title: PLANNER, address: %q, release: after_review, send: [sections]}]",
		pacs.Address, planner.Address))
	job, reviews := n.Push(reviewtest.Scan("one", "A^B", "P1"), admin.Review), n.Reviews()
	draft := correct(t, reviews, job.Scan, ann, review.Edit{Op: review.SetState, Tooth: 43, State: evidence.Absent})
	must.Get(reviews.Sign(t.Context(), job.Scan, draft.Version, ann))
	n.Await(job.StudyUID, admin.Delivered)

	var comments []string
	for _, path := range planner.Files() {
		section := must.Get(dicom.ReadFile(path))
		if comments = append(comments, section.String(dicom.ImageComments)); section.String(dicom.SeriesNumber) != "9006" {
			t.Errorf("the planner got %s", section.String(dicom.SeriesDescription))
		}
	}
	if len(pacs.Files()) != 5 || !slices.ContainsFunc(comments, func(comment string) bool {
		return strings.HasPrefix(comment, "Implant site: position 43, section 8. VERIFIED")
	}) {
		t.Errorf("the PACS has %d objects, and the planner %q", len(pacs.Files()), comments)
	}
}
