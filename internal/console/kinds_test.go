package console

import (
	"slices"
	"strings"
	"testing"

	"dentinel/internal/testkit/must"
)

func TestEachKindToSendHasATitleAndIsInTheAPI(t *testing.T) {
	kinds := sendSetting("oneof")
	if i := slices.IndexFunc(kinds, func(kind string) bool { return kindTitle(kind) == kind }); i >= 0 {
		t.Errorf("%s has no title", kinds[i])
	}
	want := "enum: [" + strings.Join(kinds, ", ") + "]"
	if !strings.Contains(string(must.Get(files.ReadFile("openapi.yaml"))), want) {
		t.Errorf("openapi.yaml lacks %s", want)
	}
}
