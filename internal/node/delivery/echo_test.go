package delivery

import (
	"context"
	"strings"
	"testing"
	"time"

	"dentinel/conf"
	"dentinel/internal/testkit/peertest"
)

func TestASilentPeerIsDescribedInPlainWords(t *testing.T) {
	silent := peertest.Listen(t).Addr().String()
	for _, d := range []conf.Destination{{AETitle: "PACS", Address: conf.Address(silent)}, {URL: "http://" + silent}} {
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		err := Echo(ctx, &conf.Settings{DICOM: conf.DICOM{AETitle: "DENTINEL"}}, d)
		if cancel(); err == nil || !strings.Contains(err.Error(), "did not answer in time") ||
			strings.Contains(err.Error(), "deadline") {
			t.Errorf("%s: %v", d.Place(), err)
		}
	}
}
