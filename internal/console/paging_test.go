package console

import (
	"net/http/httptest"
	"testing"
)

func TestPagerKeepsTheSearchAndLeadsBackFromBeyondTheEnd(t *testing.T) {
	for _, c := range []struct {
		page         string
		shown, total int
		want         pager
	}{
		{"", 25, 25, pager{1, 25, 25, "", ""}},
		{"nonsense", 25, 26, pager{1, 25, 26, "", "/studies?page=2&q=a+b"}},
		{"2", 25, 60, pager{26, 50, 60, "/studies?page=1&q=a+b", "/studies?page=3&q=a+b"}},
		{"9", 0, 60, pager{201, 200, 60, "/studies?page=3&q=a+b", ""}},
		{"2", 0, 0, pager{26, 25, 0, "/studies?page=1&q=a+b", ""}},
	} {
		r := &request{Request: httptest.NewRequestWithContext(t.Context(), get, "/studies?q=a+b&page="+c.page, nil)}
		if got := r.pager(c.shown, c.total); got != c.want {
			t.Errorf("page %q of %d: got %+v", c.page, c.total, got)
		}
	}
}
