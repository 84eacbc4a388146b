package lifecycle

import "testing"

func TestWhatNotAnalysedReplaces(t *testing.T) {
	for name, c := range map[string]struct {
		earlier  Job
		outcome  State
		replaces bool
	}{
		"a report on fewer slices":        {Job{State: Analysed, Key: "fewer"}, Failed, true},
		"a signed report on fewer slices": {Job{State: Analysed, Key: "fewer", SignedBy: "alice"}, Refused, false},
		"the same scan's, after a crash":  {Job{State: Analysed, Key: "all"}, Failed, false},
		"the same scan's, by a refusal":   {Job{State: Analysed, Key: "all"}, Refused, true},
		"an earlier notice":               {Job{State: Failed, Key: "all"}, Failed, true},
	} {
		c.earlier.ID, c.earlier.Revision = "earlier", 1
		f := Facts{Jobs: []*Job{&c.earlier, {ID: "next", Key: "all", State: Queued}}}
		if next, _ := f.Case("next"); next.Finish(c.outcome, "", []Object{{}}) != c.replaces ||
			c.earlier.Current() == c.replaces {
			t.Errorf("%s: want %v", name, c.replaces)
		}
	}
}
