package picture

import (
	"testing"

	"dentinel/pipeline/evidence"
)

func TestEachMarkHasAColour(t *testing.T) {
	for _, label := range evidence.Labels() {
		if m := label.Info().Mark; m.Text != "" && inks[m.Ink] == (ink{}) {
			t.Errorf("%s has the ink %q", label, m.Ink)
		}
	}
}
