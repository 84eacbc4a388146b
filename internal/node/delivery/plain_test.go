package delivery

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"runtime"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

func deflated(pixels []byte) Object {
	var file bytes.Buffer
	must.Do(dicom.Write(&file, dicom.New().Set(dicom.SOPClassUID, dicom.SegmentationStorage).
		Set(dicom.SOPInstanceUID, "1.2.1").Set(dicom.PatientID, "1").Set(dicom.StudyInstanceUID, "1.9").
		Set(dicom.SeriesInstanceUID, "1.9.1").SetInt(dicom.BitsAllocated, 1).SetBytes(dicom.PixelData, pixels),
		dicom.DeflatedExplicitVRLittleEndian))
	return must.Get(NewObject(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(file.Bytes())), nil }))
}

func transportTo(d conf.Destination) Transport {
	settings := new(conf.Settings)
	settings.DICOM.AETitle = "DENTINEL"
	return must.Get(NewTransport(settings, d))
}

func TestADeflatedObjectIsInflatedInLittleMemoryForAPlainPACS(t *testing.T) {
	pacs := peertest.StartStoreSCP(t, "", "--implicit", "--bit-preserving")
	pixels := append(make([]byte, 100e6), 1, 2, 3, 4)
	o, transport := deflated(pixels), transportTo(conf.Destination{AETitle: "PACS", Address: conf.Address(pacs.Address)})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must.Succeed(t, sendOne(t.Context(), transport, o))
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > 10e6 {
		t.Errorf("sending took %d bytes", taken)
	}
	if !bytes.HasSuffix(must.Get(os.ReadFile(pacs.Files()[0])), pixels) {
		t.Error("the pixels did not arrive plain")
	}
}

// Orthanc takes any transfer syntax over STOW-RS, so a proxy before it gives the answer of a server that does not.
func TestADeflatedObjectThatAServerRefusesIsPostedPlain(t *testing.T) {
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{DICOMweb: true})
	proxy := httputil.NewSingleHostReverseProxy(must.Get(url.Parse(pacs.URL)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := must.Get(io.ReadAll(r.Body))
		if r.Body = io.NopCloser(bytes.NewReader(body)); bytes.Contains(body, []byte(dicom.DeflatedExplicitVRLittleEndian)) {
			w.WriteHeader(http.StatusUnsupportedMediaType)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	defer server.Close()
	pixels := bytes.Repeat([]byte{1, 2}, 5000)
	must.Succeed(t, sendOne(t.Context(), transportTo(conf.Destination{URL: server.URL + "/dicom-web"}), deflated(pixels)))
	if !bytes.HasSuffix(pacs.Get(t, "/instances/"+pacs.Instances(t)[0].ID+"/file"), pixels) {
		t.Error("the pixels did not arrive plain")
	}
}
