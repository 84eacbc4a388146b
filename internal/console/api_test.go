package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

// operations returns those of openapi.yaml, by method and path.
func operations(t *testing.T) (*openapi3.T, map[string]*openapi3.Operation) {
	spec := must.Get(openapi3.NewLoader().LoadFromData(must.Get(files.ReadFile("openapi.yaml"))))
	must.Do(spec.Validate(t.Context()))
	all := map[string]*openapi3.Operation{}
	for path, item := range spec.Paths.Map() {
		for method, operation := range item.Operations() {
			all[method+" "+path] = operation
		}
	}
	return spec, all
}

func TestOpenAPIListsExactlyTheRoutesWithTheirRoles(t *testing.T) {
	_, documented := operations(t)
	for _, route := range listed.apiRoutes() {
		name := route.method + " " + route.path
		if operation := documented[name]; operation == nil {
			t.Errorf("openapi.yaml lacks %s", name)
		} else if roles := operation.Extensions["x-roles"]; fmt.Sprint(roles) != fmt.Sprint(route.access) {
			t.Errorf("%s is for %v, and documented for %v", name, route.access, roles)
		}
		delete(documented, name)
	}
	for name := range documented {
		t.Errorf("there is no route %s", name)
	}
}

// tour calls the API, and holds each body that crosses it to openapi.yaml.
type tour struct {
	visitor
	all, unvisited map[string]*openapi3.Operation
	token          string
}

func newTour(s *site) *tour {
	spec, all := operations(s.t)
	for _, schema := range spec.Components.Schemas {
		v := schema.Value
		for _, part := range v.AllOf { // so that it can be closed like the others
			for name, property := range part.Value.Properties {
				v.WithPropertyRef(name, property)
			}
			v.Required = append(v.Required, part.Value.Required...)
		}
		if v.AllOf = nil; len(v.Properties) > 0 {
			v.WithoutAdditionalProperties() // A field that is not documented fails.
		}
	}
	return &tour{visitor: s.stranger(), all: all, unvisited: maps.Clone(all)}
}

// call takes an operation such as "GET /jobs/{id}?query", and the values of its placeholders.
func (t *tour) call(name, body string, values ...string) reply {
	t.site.t.Helper()
	method, path, _ := strings.Cut(name, " ")
	name, _, _ = strings.Cut(name, "?")
	for _, value := range values {
		path = path[:strings.Index(path, "{")] + value + path[strings.Index(path, "}")+1:]
	}
	operation, status := t.all[name], http.StatusOK
	if operation.Responses.Status(status) == nil {
		status = http.StatusNoContent
	}
	if body != "" {
		t.conform(name, operation.RequestBody.Value.Content, body)
	}
	got := t.do(method, api.Prefix+path, body, "Authorization", "Bearer "+t.token).want(status)
	if content := operation.Responses.Status(status).Value.Content; content != nil &&
		content.Get(got.Header.Get("Content-Type")) == nil {
		t.site.t.Errorf("%s gives %s", name, got.Header.Get("Content-Type"))
	} else {
		t.conform(name, content, got.text)
	}
	delete(t.unvisited, name)
	return got
}

func (t *tour) conform(name string, content openapi3.Content, body string) {
	t.site.t.Helper()
	if media := content["application/json"]; media != nil {
		if err := media.Schema.Value.VisitJSON(decoded[any](body)); err != nil {
			t.site.t.Errorf("%s: %.400v", name, err)
		}
	}
}

func decoded[T any](text string) (value T) {
	must.Do(json.Unmarshal([]byte(text), &value))
	return value
}

func TestEveryOperationDoesAsDocumented(t *testing.T) {
	t.Parallel()
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{Settings: map[string]any{"DicomAlwaysAllowFind": true}})
	s := newSite(t, "")
	root, reporter := s.staff("root", account.Administrator).token(), s.staff("ada", account.Reporter).token()
	tour := newTour(s)
	tour.token = root
	has := func(got reply, texts ...string) { t.Helper(); got.want(got.StatusCode, texts...) }

	has(tour.call("GET /openapi.yaml", ""), "openapi: 3")
	has(tour.call("GET /me", ""), `"root"`)
	has(tour.call("POST /accounts", `{"name": "vic", "role": "viewer", "full_name": "Vic"}`), `"password":"`)
	has(tour.call("PUT /accounts/{name}", `{"disabled": true}`, "vic"), `"disabled":true`, `"Vic"`)
	has(tour.call("POST /accounts/{name}/reset", "", "vic"), `"disabled":false`)
	has(tour.call("GET /accounts", ""), `"vic"`)

	_ = s.trySend("CBCT1", odalys)
	has(tour.call("GET /rejections", ""), `"CBCT1"`)
	tour.call("POST /rejections/allow", `{"calling_ae": "CBCT1", "host": "127.0.0.1"}`)
	tour.call("PUT /modalities/{name}", fmt.Sprintf(`{"address": %q}`, pacs.Address), "ORTHANC")
	tour.call("POST /modalities/{name}/echo", "", "ORTHANC")
	tour.call("DELETE /modalities/{name}", "", "ORTHANC")
	tour.call("PUT /destinations/{name}", fmt.Sprintf(`{"ae_title": "ORTHANC", "address": %q}`, pacs.Address),
		"main%20pacs")
	tour.call("POST /destinations/{name}/echo", "", "main%20pacs")
	tour.call("PUT /destinations/{name}", fmt.Sprintf(`{"url": "http://%s", "token": "hush"}`, peertest.FreeAddress(t)),
		"web")
	if list := tour.call("GET /destinations", "").text; strings.Contains(list, "hush") ||
		!strings.Contains(list, `"has_secret":true`) {
		t.Errorf("the destinations are %s", list)
	}

	tour.call("PUT /delivery", `{"paused": true}`)
	job := s.send(odalys, admin.Delivering)
	has(tour.call("GET /status", ""), `"paused":true`, `"destination":"web"`)
	tour.call("PUT /delivery", `{"paused": false}`)
	tour.call("POST /jobs/{id}/retry", "", job.ID)
	tour.call("DELETE /destinations/{name}", "", "web")
	tour.call("POST /destinations/{name}/abandon", "", "web")
	s.await(odalys, admin.Delivered)
	has(tour.call("GET /modalities", ""), "last_contact")
	tour.call("POST /jobs/{id}/resend", `{"destination": "main pacs"}`, job.ID)
	ris := peertest.StartRIS(t, "", nil)
	ris.Answer("AR")
	tour.call("PUT /destinations/{name}", fmt.Sprintf(`{"hl7": %q, "character_set": "iso-8859-1"}`, ris.Address), "ris")
	tour.call("POST /jobs/{id}/resend", `{"destination": "ris"}`, job.ID)
	s.awaitSkippable(job.Scan)
	tour.call("POST /jobs/{id}/skip-message", "", job.ID)
	tour.call("DELETE /destinations/{name}", "", "ris")
	tour.call("POST /destinations/{name}/abandon", "", "ris")
	has(tour.call("POST /jobs/{id}/reanalyze", "", job.ID), job.Scan)
	job = s.await(odalys, admin.Delivered)
	has(tour.call("GET /jobs?q=odalys&state=delivered&limit=1", ""), `"revision":2`, `"total":1`)
	has(tour.call("GET /jobs/{id}/record", "", job.ID), "Oral Check")
	if pdf := tour.call("GET /jobs/{id}/files/{name}", "", job.Scan, plainPDF).text; !strings.HasPrefix(pdf, "%PDF") ||
		!strings.HasSuffix(strings.TrimSpace(pdf), "%%EOF") {
		t.Error("report.pdf is no whole PDF")
	}

	tour.token = reporter
	draft := decoded[review.Draft](tour.call("GET /jobs/{id}/review", "", job.ID).text)
	edit := fmt.Sprintf(`{"version": %d, "edit": {"op": "impression", "text": "Nothing urgent."}}`, draft.Version)
	draft = decoded[review.Draft](tour.call("POST /jobs/{id}/review", edit, job.ID).text)
	tour.do(post, api.Prefix+"/jobs/"+job.ID+"/review", edit, "Authorization", "Bearer "+reporter).
		want(http.StatusConflict)
	has(tour.call("POST /jobs/{id}/sign", fmt.Sprintf(`{"version": %d}`, draft.Version), job.ID), "Dr Ada Okafor")
	has(tour.call("GET /acceptance", ""), `"reports":1`)

	tour.token = root
	has(tour.call("GET /signed-records", ""), "signed.json")
	twin := s.send(scan{"Marchetti^Livia", "MRN90112", odalys.mouth, wholeScan}, admin.Held)
	has(tour.call("GET /jobs/{id}", "", twin.ID), `"conflict":`)
	tour.call("POST /jobs/{id}/release", "", twin.ID)
	has(tour.call("GET /jobs?problems=true", ""), `"problems":["conflict"]`, `"total":2`)
	tour.call("POST /jobs/{id}/confirm-identity", "", job.Scan)
	has(tour.call("POST /jobs/{id}/correct-identity", `{"accession": "A7"}`, job.Scan), `"accession":"A7"`, odalys.id,
		`"signed_by":"ada"`, `"reissues":`)
	has(tour.call("POST /jobs/{id}/retract", `{"reason": "A mix-up", "wrong_patient": true}`, job.Scan), "main pacs")
	tour.call("DELETE /jobs/{id}?force=true", "", twin.Scan)
	has(tour.call("GET /backup", ""), "index.db")
	patient := `{"patient_id": "MRN77441"}`
	has(tour.call("POST /patients/find", patient), job.Scan)
	has(tour.call("POST /patients/export", patient), ".dcm")
	tour.call("POST /patients/erase", patient)
	has(tour.call("GET /jobs", ""), `"total":0`)
	has(tour.call("GET /audit?actor=root&action=retract", ""), `"total":1`)
	has(tour.call("GET /audit.csv?action=retract", ""), ",root,")

	s.Stop(syscall.SIGTERM)
	s.Configure("dicom: {quiet: 1h, incomplete_after: 2h}\n").Start()
	s.connect()
	arriving := s.send(scan{"Brandt^Tomas", "MRN20018", 2, wholeScan}, admin.Receiving)
	peertest.Eventually(t, "the association's end", func() bool {
		return len(must.Get(s.Job(t.Context(), arriving.Scan)).Actions) > 0
	})
	putInto(t, pacs, scan{"Short^Sam", "S3", 3, 1}, "20260105", "CBCT", "CT")
	has(tour.call("POST /fetches", `{"destination": "main pacs", "from": "2026-01-01"}`), `"fetch":1`, "Short^Sam")
	has(tour.call("GET /fetches", ""), `"waiting":1`)
	tour.call("POST /fetches/{id}/cancel", "", "1")
	tour.call("POST /jobs/{id}/complete", "", arriving.Scan)

	if len(tour.unvisited) > 0 {
		t.Errorf("never called: %v", slices.Sorted(maps.Keys(tour.unvisited)))
	}
}

func TestBadRequestsGetOneClearLine(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	job := s.send(odalys, admin.Analysed)
	root := s.staff("root", account.Administrator)
	token := "Bearer " + root.token()
	for _, c := range []struct {
		method, path, body string
		status             int
		text               string
	}{
		{get, "/jobs?state=done", "", 400, "use one of receiving"},
		{get, "/jobs?limit=-1", "", 400, "limit must be a whole number"},
		{get, "/jobs/nothing", "", 404, ""},
		{get, "/jobs/" + job.ID + "/files/..%2F..%2Fconsole%2Faccounts.json", "", 404, "no such file"},
		{post, "/jobs/" + job.ID + "/release", "", 409, ""},
		{post, "/jobs/" + job.ID + "/correct-identity", `{"name": "A\\B"}`, 400, "backslash"},
		{post, "/jobs/" + job.ID + "/correct-identity", `{}`, 409, "already"},
		{post, "/jobs/" + job.ID + "/shred", "", 404, "no route POST"},
		{put, "/delivery", `{}`, 400, "paused"},
		{put, "/delivery", `{"paused": tr`, 400, "not the JSON"},
		{put, "/delivery", `{"pasued": true}`, 400, "pasued"},
		{put, "/delivery", `{"paused": true} {}`, 400, "more than one"},
		{put, "/modalities/X", `{"host": "10.0.0.300"}`, 400, "host"},
		{put, "/modalities/X", strings.Repeat(" ", largestBody+1), 413, "larger than"},
	} {
		got := root.do(c.method, api.Prefix+c.path, c.body, "Authorization", token).want(c.status, c.text)
		if failure := decoded[api.Error](got.text); failure.Status != c.status || failure.Message == "" ||
			strings.Contains(failure.Message, "\n") {
			t.Errorf("%s gives %s", c.path, got.text)
		}
	}
	root.do(put, api.Prefix+"/delivery", "\uFEFF{\"paused\": true}\r\n", "Authorization", token).want(http.StatusNoContent)
	for _, query := range []string{"cut=across", "cut=across&at=NaN,0,0", "cut=sideways&at=0,0,0",
		"cut=axial&at=0,0,0&shift=1e99",
		"cut=axial&at=0,0,0&caliper=1,2,3", "cut=axial&at=0,0,0&caliper=0,0,0,0,0,NaN",
		"cut=axial&at=0,0,0" + strings.Repeat("&caliper=0,0,0,0,0,1", 9),
	} {
		root.get("/studies/" + job.ID + "/slice?" + query).want(http.StatusBadRequest)
	}
	const caliper = "caliper=-26.00%2c0.00%2c-24.00%2c-26.00%2c0.00%2c-24.84"
	root.get("/studies/"+job.ID).want(http.StatusOK, caliper)
	root.get("/studies/"+job.ID+"/slice?cut=across&at=-26,0,-20&"+caliper).want(http.StatusOK, ">0.8</text>")
	var report bytes.Buffer
	if must.Do(s.Download(t.Context(), get, "/jobs/"+job.ID+"/files/report.txt", nil,
		&report)); !strings.Contains(report.String(), "Impression") {
		t.Errorf("the report is %q", &report)
	}
}
