package retry

import (
	"testing"
	"time"
)

func TestBackoffDoublesUpToItsCapHoweverLongAnOutageLasts(t *testing.T) {
	b := Backoff{First: 2 * time.Second, Max: 5 * time.Minute}
	for failures, want := range map[int]time.Duration{
		1: 2 * time.Second, 2: 4 * time.Second, 8: 256 * time.Second, 9: b.Max, 1 << 30: b.Max,
	} {
		if got := b.After(failures); got != want {
			t.Errorf("after %d failures: %v, want %v", failures, got, want)
		}
	}
}
