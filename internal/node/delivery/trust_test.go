package delivery

import (
	"crypto/x509"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func TestACertificateWithOnlyACommonNameCanBePinned(t *testing.T) {
	certificates := peertest.NewCertificates(t, func(c *x509.Certificate) { c.DNSNames, c.IPAddresses = nil, nil })
	openssl := peertest.Tool(t, "openssl", "openssl")
	fingerprintOf := func(file string) string {
		printed := must.Get(exec.Command(openssl, "x509", "-noout", "-fingerprint", "-sha256", "-in", file).Output())
		_, digest, _ := strings.Cut(strings.TrimSpace(string(printed)), "=")
		return digest
	}
	right, ca := fingerprintOf(certificates.CertFile), conf.Path(certificates.CAFile)
	address := peertest.FreeAddress(t)
	peertest.StartStoreSCP(t, address, append(certificates.DCMTKArgs(), "--ignore-peer-cert")...)
	web := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusBadRequest)
	}))
	web.TLS = certificates.Config()
	web.StartTLS()
	defer web.Close()

	for _, d := range []conf.Destination{{AETitle: "PACS", Address: conf.Address(address)}, {URL: web.URL}} {
		for trust, want := range map[conf.ClientTLS]string{
			{Fingerprint: right}: "",
			{Fingerprint: strings.ToLower(strings.ReplaceAll(right, ":", ""))}: "",
			{CA: ca}:                          right + ", and set that as tls.fingerprint",
			{CA: ca, ServerName: "localhost"}: right + ", and set that as tls.fingerprint",
			{Fingerprint: fingerprintOf(certificates.CAFile)}: "does not have the fingerprint",
			{Fingerprint: right[:59]}:                         "64 hexadecimal digits",
			{Fingerprint: right, CA: ca}:                      "remove ca",
		} {
			d.TLS = &trust
			err := Echo(t.Context(), &conf.Settings{DICOM: conf.DICOM{AETitle: "DENTINEL"}}, d)
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%s with %+v gives %v, want %q", d.Place(), trust, err, want)
			}
		}
	}
}
