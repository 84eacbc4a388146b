package doctor

import (
	"crypto/tls"
	"crypto/x509"
	"testing"
	"time"

	"dentinel/conf"
)

func TestACertificateIsReportedBeforeItExpires(t *testing.T) {
	now := time.Now()
	for days, want := range map[int]Verdict{-1: Failed, 29: Warning, 31: OK} {
		if got := validity("http.tls", tls.Certificate{Leaf: &x509.Certificate{NotAfter: now.AddDate(0, 0, days)}},
			now); got.Verdict != want {
			t.Errorf("%d days: %+v", days, got)
		}
	}
}

func TestAChangedListenerIsNoticed(t *testing.T) {
	for _, c := range []struct {
		setting conf.Address
		actual  string
		same    bool
	}{
		{"0.0.0.0:104", "[::]:104", true},
		{":104", "0.0.0.0:104", true},
		{"127.0.0.1:0", "127.0.0.1:40000", true},
		{"0.0.0.0:104", "127.0.0.1:104", false},
		{"127.0.0.1:104", "127.0.0.1:11112", false},
	} {
		if sameListener(c.setting, c.actual) != c.same {
			t.Errorf("%+v", c)
		}
	}
}
