package peertest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"testing"
)

const dicomWebPlugin = "/usr/share/orthanc/plugins/libOrthancDicomWeb.so"

// OrthancOptions say how to start Orthanc. The zero value stores from anyone, on free ports.
type OrthancOptions struct {
	AETitle    string            // ORTHANC if empty
	Address    string            // for DICOM; a free one if empty
	DICOMweb   bool              // served under URL + "/dicom-web"
	Modalities map[string]string // the host:port of each AE title; the title is also its name in the REST API
	Users      map[string]string // the password of each user; with any, HTTP needs a login
	Settings   map[string]any    // further keys of Orthanc's configuration
}

// Orthanc is a running PACS with an empty database.
type Orthanc struct {
	*Process
	AETitle string
	Address string // host:port for DICOM
	URL     string // of the REST API, with no slash at the end
	users   map[string]string
}

// StartOrthanc starts Orthanc until the test ends.
func StartOrthanc(t testing.TB, options OrthancOptions) *Orthanc {
	t.Helper()
	path := Tool(t, "Orthanc", "orthanc")
	web, dir := FreeAddress(t), t.TempDir()
	o := &Orthanc{
		AETitle: cmp.Or(options.AETitle, "ORTHANC"),
		Address: cmp.Or(options.Address, FreeAddress(t)),
		URL:     "http://" + web,
		users:   options.Users,
	}
	modalities := map[string]any{}
	for title, address := range options.Modalities {
		modalities[title] = []any{title, "127.0.0.1", portNumber(address)}
	}
	settings := map[string]any{
		"StorageDirectory": dir, "IndexDirectory": dir, "SyncStorageArea": false,
		"DicomAet": o.AETitle, "DicomPort": portNumber(o.Address), "DicomModalities": modalities,
		"HttpPort": portNumber(web), "HttpThreadsCount": 4, "RemoteAccessAllowed": false,
		"AuthenticationEnabled": len(options.Users) > 0,
	}
	if len(options.Users) > 0 {
		settings["RegisteredUsers"] = options.Users
	}
	if options.DICOMweb {
		if _, err := os.Stat(dicomWebPlugin); err != nil {
			Missing(t, "Orthanc's DICOMweb plugin", "the Debian package orthanc-dicomweb")
		}
		settings["Plugins"] = []string{dicomWebPlugin}
		settings["DicomWeb"] = map[string]any{"Enable": true, "Root": "/dicom-web/"}
	}
	maps.Copy(settings, options.Settings)
	// Orthanc opens its HTTP port last.
	o.Process = Start(t, web, path, writeFile(t, filepath.Join(dir, "orthanc.json"), marshal(t, settings)))
	return o
}

// Get returns the body of a REST resource, such as "/instances/ID/file".
func (o *Orthanc) Get(t testing.TB, path string) []byte {
	t.Helper()
	return o.call(t, http.MethodGet, path, nil)
}

// JSON gets a REST resource, or posts request if that is not nil, and decodes the answer into reply if that is not nil.
func (o *Orthanc) JSON(t testing.TB, path string, request, reply any) {
	t.Helper()
	var answer []byte
	if request == nil {
		answer = o.Get(t, path)
	} else {
		answer = o.call(t, http.MethodPost, path, marshal(t, request))
	}
	if reply != nil {
		if err := json.Unmarshal(answer, reply); err != nil {
			t.Fatalf("Orthanc's %s: %v", path, err)
		}
	}
}

// Upload stores a DICOM file in Orthanc and returns its ID there.
func (o *Orthanc) Upload(t testing.TB, file []byte) string {
	t.Helper()
	var reply struct{ ID string }
	if err := json.Unmarshal(o.call(t, http.MethodPost, "/instances", file), &reply); err != nil {
		t.Fatal(err)
	}
	return reply.ID
}

// An OrthancInstance is an object that Orthanc holds.
type OrthancInstance struct {
	ID                string // Orthanc's own
	PatientName       string
	StudyInstanceUID  string
	SeriesInstanceUID string
	SOPInstanceUID    string
	SOPClassUID       string
	Modality          string
	SeriesDescription string
}

// Instances lists what Orthanc holds.
func (o *Orthanc) Instances(t testing.TB) []OrthancInstance {
	t.Helper()
	var ids []string
	o.JSON(t, "/instances", nil, &ids)
	instances := make([]OrthancInstance, len(ids))
	for i, id := range ids {
		o.JSON(t, "/instances/"+id+"/simplified-tags", nil, &instances[i])
		instances[i].ID = id
	}
	return instances
}

func (o *Orthanc) call(t testing.TB, method, path string, body []byte) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, o.URL+path, bytes.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	for user, password := range o.users {
		request.SetBasicAuth(user, password)
	}
	client := http.Client{Timeout: patience, Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = response.Body.Close() }()
	answer, err := io.ReadAll(response.Body)
	if err != nil || response.StatusCode != http.StatusOK {
		t.Fatalf("Orthanc's %s %s: %s, %v\n%s", method, path, response.Status, err, answer)
	}
	return answer
}

func marshal(t testing.TB, value any) []byte {
	t.Helper()
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t testing.TB, path string, data []byte) string {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
