package stow

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"go.uber.org/goleak"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/peertest"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m)
}

func report(t *testing.T, uid string) ([]byte, Instance) {
	t.Helper()
	var file bytes.Buffer
	d := dicom.New().Set(dicom.SOPClassUID, dicom.EncapsulatedPDFStorage).Set(dicom.SOPInstanceUID, uid).
		Set(dicom.PatientID, "1").
		Set(dicom.StudyInstanceUID, "1.2").Set(dicom.SeriesInstanceUID, "1.2.3").
		SetBytes(dicom.EncapsulatedDocument, bytes.Repeat([]byte("\r\n--"), 50_000))
	if err := dicom.Write(&file, d, dicom.ExplicitVRLittleEndian); err != nil {
		t.Fatal(err)
	}
	return file.Bytes(), Instance{
		uid, func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Bytes())), nil },
	}
}

// store sends the instances 1.1 and 1.2, and describes the outcome.
func store(t *testing.T, client Client) string {
	t.Helper()
	_, first := report(t, "1.1")
	_, second := report(t, "1.2")
	results, err := client.Store(t.Context(), []Instance{first, second})
	if err != nil {
		return "failed: " + err.Error()
	}
	var statuses []string
	for _, result := range results {
		if failure, ok := errors.AsType[*dimse.StatusError](result); ok {
			statuses = append(statuses, fmt.Sprintf("%04X", uint16(failure.Status)))
		} else {
			statuses = append(statuses, fmt.Sprint(result))
		}
	}
	return strings.Join(statuses, " ")
}

const bothStored = "<nil> <nil>"

func want(t *testing.T, got, text string) {
	t.Helper()
	if !strings.Contains(got, text) || strings.Contains(got, "secret") {
		t.Errorf("got %q, want %q and no secret", got, text)
	}
}

func TestOrthanc(t *testing.T) {
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{DICOMweb: true, Users: map[string]string{"node": "secret"}})
	client := Client{URL: pacs.URL + "/dicom-web", Username: "node", Password: "secret"}
	for _, suffix := range []string{"", "/", "/studies", "/studies/"} {
		client.URL = pacs.URL + "/dicom-web" + suffix
		want(t, store(t, client), bothStored)
	}
	for _, instance := range pacs.Instances(t) {
		if sent, _ := report(t, instance.SOPInstanceUID); !bytes.Equal(pacs.Get(t, "/instances/"+instance.ID+"/file"), sent) {
			t.Errorf("%s arrived changed", instance.SOPInstanceUID)
		}
	}
	_, good := report(t, "1.3")
	junk := Instance{"1.4", func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("junk")), nil }}
	if results, err := client.Store(t.Context(), []Instance{junk, good}); err != nil || results[0] == nil ||
		results[1] != nil {
		t.Errorf("junk and a good object gave %v, %v", results, err)
	}
	want(t, store(t, Client{URL: client.URL, Username: "node", Password: "wrong"}), "check the credentials")
	want(t, store(t, Client{URL: pacs.URL + "/elsewhere", Username: "node", Password: "secret"}), "DICOMweb root")
}

// TestTLS does without Orthanc, whose Debian build 1.10.1 crashed on each HTTPS upload that was tried.
func TestTLS(t *testing.T) {
	certificates := peertest.NewCertificates(t)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		_, _ = io.WriteString(w, listsBoth)
	}))
	server.TLS = certificates.Config()
	server.TLS.ClientAuth = tls.RequireAndVerifyClientCert
	server.StartTLS()
	defer server.Close()
	want(t, store(t, Client{URL: server.URL, TLS: certificates.Config()}), bothStored)
	want(t, store(t, Client{URL: server.URL, TLS: &tls.Config{RootCAs: certificates.Pool}}), "failed")
	want(t, store(t, Client{URL: server.URL}), "unknown authority")
}

func serve(t *testing.T, handle http.HandlerFunc) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := io.Copy(io.Discard, r.Body); err == nil {
			handle(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

const (
	first     = `{"00081155":{"vr":"UI","Value":["1.1"]}}`
	listsBoth = `{"00081199":{"Value":[` + first + `,{"00081155":{"Value":["1.2"]},"00081196":{"Value":[45056]}}]}}`
	failed    = `"00081198":{"Value":[{"00081155":{"Value":["1.2"]},"00081197":{"Value":[42752]}}]}`
)

// TestReplies covers the answers that Orthanc cannot be made to give.
func TestReplies(t *testing.T) {
	for _, test := range []struct {
		code       int
		body, want string
	}{
		{202, "[" + listsBoth + "]", bothStored},
		{202, `{"00081199":{"Value":[` + first + `]},` + failed + `}`, "<nil> A700"},
		{409, `{` + failed + `}`, "0110 A700"},
		{200, `{"00081199":{"Value":[` + first + `]}}`, "<nil> 0110"},
		{409, `{"00081198":{"Value":[` + first + `]}}`, "0110 0110"},
		{202, `<?xml version="1.0"?><NativeDicomModel>
			<DicomAttribute tag="00081198"><Item><DicomAttribute tag="00081155"><Value>1.1</Value></DicomAttribute>
				<DicomAttribute tag="00081197"><Value>290</Value></DicomAttribute></Item></DicomAttribute>
			<DicomAttribute tag="00081199"><Item><DicomAttribute ` +
			`tag="00081155"><Value>1.2</Value></DicomAttribute></Item></DicomAttribute>
			</NativeDicomModel>`, "0122 <nil>"},
		{200, "", "no list of instances"},
		{200, "<html>Log in, secret</html>", "no list of instances"},
		{200, `{"00081199":7}`, "no list of instances"},
		{200, strings.Repeat(" ", maxReplySize+1), "over the limit"},
		{415, "secret", "C000 C000"},
		{503, "secret", "HTTP 503 Service Unavailable"},
	} {
		url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(test.code)
			_, _ = io.WriteString(w, test.body)
		})
		want(t, store(t, Client{URL: url + "?key=secret"}), test.want)
	}
}

func TestRedirectsStayOnTheServer(t *testing.T) {
	var strayed atomic.Bool
	other := serve(t, func(http.ResponseWriter, *http.Request) { strayed.Store(true) })
	url := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch strings.TrimSuffix(r.URL.Path, "/studies") {
		case "/away":
			http.Redirect(w, r, other+"/?secret", http.StatusTemporaryRedirect)
		case "/moved":
			http.Redirect(w, r, "/studies", http.StatusPermanentRedirect)
		case "/login":
			http.Redirect(w, r, "/studies", http.StatusFound)
		case "/loop":
			http.Redirect(w, r, r.URL.Path, http.StatusTemporaryRedirect)
		default:
			if r.Header.Get("Authorization") == "Bearer secret" {
				_, _ = io.WriteString(w, listsBoth)
			}
		}
	})
	for path, text := range map[string]string{
		"/moved": bothStored, "/away": "not the configured server", "/login": "takes no upload", "/loop": "more than 3 times",
	} {
		want(t, store(t, Client{URL: url + path, Token: "secret"}), text)
	}
	if strayed.Load() {
		t.Error("the other server got a request")
	}
}

func TestFailuresOnTheWay(t *testing.T) {
	want(t, store(t, Client{URL: "pacs/dicom-web"}), "must begin with http")
	want(t, store(t, Client{URL: "http://user:secret@" + peertest.FreeAddress(t)}), "refused")
	silent := serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	want(t, store(t, Client{URL: silent, Timeout: 50 * time.Millisecond}), "timeout")

	url := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("half a file arrived as a whole request") })
	cut := Instance{"1.1", func() (io.ReadCloser, error) { return io.NopCloser(iotest.ErrReader(os.ErrClosed)), nil }}
	if _, err := (Client{URL: url}).Store(t.Context(), []Instance{cut}); err == nil {
		t.Error("a file that cannot be read gave no error")
	}
}
