package jobs

import (
	"testing"

	"dentinel/internal/node/store/index"
)

func TestWhatNotAnalysedReplaces(t *testing.T) {
	for name, c := range map[string]struct {
		earlier  index.Job
		outcome  index.State
		replaces bool
	}{
		"a report on fewer slices": {index.Job{State: index.Analysed, Key: "fewer"}, index.Failed, true},
		"a signed report on fewer slices": {
			index.Job{State: index.Analysed, Key: "fewer", SignedBy: "alice"}, index.Refused, false,
		},
		"the same scan's, after a crash": {index.Job{State: index.Analysed, Key: "all"}, index.Failed, false},
		"the same scan's, by a refusal":  {index.Job{State: index.Analysed, Key: "all"}, index.Refused, true},
		"an earlier notice":              {index.Job{State: index.Failed, Key: "all"}, index.Failed, true},
	} {
		c.earlier.ID, c.earlier.Revision = "earlier", 1
		if l := findLineage([]index.Job{c.earlier, {ID: "next", Key: "all", State: index.Queued}},
			"next"); l.outranks(c.outcome) == c.replaces {
			t.Errorf("%s: want %v", name, c.replaces)
		}
	}
}
