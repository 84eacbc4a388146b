package bank

import (
	"slices"
	"testing"

	"dentinel/pipeline/evidence"
)

func TestALabelWithoutATermIsKnownByItsDiagnosis(t *testing.T) {
	terms := withDiagnoses(nil)
	i := slices.IndexFunc(terms, func(t *term) bool { return t.words.MatchString("36 retained root") })
	if i < 0 || terms[i].code != "K08.3" || !slices.Equal(terms[i].needs, labels{evidence.RootRemnant}) {
		t.Errorf("term %d of %d matches", i, len(terms))
	}
}
