package released

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
)

// lacks lists what one decoded JSON value has and another does not. Further fields and items are allowed.
func lacks(path string, want, got any) (differences []string) {
	switch want := want.(type) {
	case map[string]any:
		fields, _ := got.(map[string]any)
		for name, value := range want {
			differences = append(differences, lacks(path+"."+name, value, fields[name])...)
		}
		return differences
	case []any:
		if items, ok := got.([]any); ok {
			return lacksItems(path, want, items)
		}
	case float64:
		if number, ok := got.(float64); ok && math.Abs(number-want) < 1e-6 {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s was %v, and is %v", path, want, got)}
}

// lacksItems reports the first wanted item that does not come in its order.
func lacksItems(path string, want, got []any) []string {
	for i, item := range want {
		path := fmt.Sprintf("%s[%d]", path, i)
		at := slices.IndexFunc(got, func(other any) bool { return lacks(path, item, other) == nil })
		switch {
		case len(got) == 0:
			return []string{fmt.Sprintf("%s was %v, and is gone", path, item)}
		case at < 0:
			return lacks(path, item, got[0])
		}
		got = got[at+1:]
	}
	return nil
}

func wantText(t *testing.T, where, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s lacks %q", where, part)
		}
	}
}
