package console

import (
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/delivery"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

var notice = regexp.MustCompile(`role="(?:alert|status)">\s*(.*)`)

// said returns what a page says of the last form.
func (r reply) said() string {
	r.t.Helper()
	found := notice.FindStringSubmatch(r.text[strings.Index(r.text, "<main"):])
	if found == nil {
		r.t.Fatalf("%s says nothing", r.Request.URL)
	}
	return html.UnescapeString(found[1])
}

// told posts a form, and returns what the next page says.
func (v visitor) told(path string, fields ...string) string {
	v.site.t.Helper()
	got := v.post(path, fields...)
	if got.StatusCode == http.StatusSeeOther {
		got = v.get(got.Header.Get("Location"))
	}
	return got.said()
}

func (v visitor) wantTold(want, path string, fields ...string) {
	v.site.t.Helper()
	if got := v.told(path, fields...); !strings.Contains(got, want) {
		v.site.t.Errorf("%s with %q says %q, want %q", path, fields, got, want)
	}
}

func TestADICOMwebLoginIsNeverDroppedSilentlyAndEchoWantsDICOMweb(t *testing.T) {
	t.Parallel()
	const secret, form = "tern anvil 4471", "/peers/destination"
	pacs := peertest.StartOrthanc(t, peertest.OrthancOptions{DICOMweb: true, Users: map[string]string{"node": secret}})
	s := newSite(t, "")
	s.Secrets = append(s.Secrets, secret)
	root := s.staff("root", account.Administrator)
	web := func(url string, more ...string) []string {
		return append([]string{"name", "web", "url", url, "username", "node", "send", "sr"}, more...)
	}
	good := pacs.URL + "/dicom-web"

	again := root.post(form, web("no url", "password", secret)...).want(http.StatusBadRequest, `name="retype"`)
	if strings.Contains(again.text, secret) {
		t.Error("the page repeats the password")
	}
	root.wantTold("again", form, web(good, "retype", "true")...)
	root.wantTold("Saved", form, web(good, "retype", "true", "password", secret)...)
	root.wantTold("Saved", form, web(good)...)
	root.wantTold("again", form, web(good+"/")...)
	root.do(put, api.Prefix+"/destinations/web", `{"url": "`+good+`/", "username": "node", "has_secret": true}`,
		"Authorization", "Bearer "+root.token()).want(http.StatusBadRequest, "again")
	root.wantTold("was answered", form+"/echo", "name", "web")
	root.wantTold("Saved", form, web(good+"/", "without_secret", "true")...)
	root.wantTold("check the credentials", form+"/echo", "name", "web")

	for _, page := range []struct {
		status     int
		kind, body string
	}{
		{200, "text/html", "<!doctype html><h1>Welcome</h1>"}, {200, "application/json", `{"ok": true}`},
		{200, "text/plain", ""}, {204, "", ""}, {400, "text/html; charset=utf-8", "<h1>Bad request</h1>"},
	} {
		other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", page.kind)
			w.WriteHeader(page.status)
			_, _ = w.Write([]byte(page.body))
		}))
		if err := delivery.Echo(t.Context(), &conf.Settings{}, conf.Destination{URL: other.URL}); err == nil ||
			!strings.Contains(err.Error(), "DICOMweb root") {
			t.Errorf("the echo of %v gives %v", page, err)
		}
		other.Close()
	}
}

func TestThePeersPagesSayWhatWillHappenInTheirOwnWords(t *testing.T) {
	t.Parallel()
	s := newSite(t, `modalities: [{ae_title: CBCT1, host: 127.0.1.0/24}]
destinations: [{name: viewer, ae_title: VIEWER, address: "127.0.0.2:104", send: []}]`)
	root := s.staff("root", account.Administrator)
	root.wantTold("Saved", "/peers/destination", "name", "viewer", "ae_title", "VIEWER", "address", "127.0.0.3:104")
	var destinations []admin.Destination
	if must.Do(s.Call(t.Context(), get, "/destinations", nil, &destinations)); len(destinations[0].Send) > 0 {
		t.Errorf("a destination that only queries now gets %v", destinations[0].Send)
	}

	for _, title := range []string{"VIEWER", "CBCT1"} {
		_ = dimse.Remote{Address: s.Address, CallingAE: title, CalledAE: "DENTINEL"}.Echo(t.Context())
	}
	peertest.Eventually(t, "two rejections", func() bool { return strings.Count(root.get("/peers").text, "1 try") == 2 })
	for _, want := range []string{"Only what it asks for", "may query only from", "whole range <code>127.0.1.0/24"} {
		if !strings.Contains(root.get("/peers").text, want) {
			t.Errorf("the page lacks %q", want)
		}
	}
	if page := root.get("/peers").text; strings.Contains(page, "Allow VIEWER") || strings.Contains(page, "Drafts at") {
		t.Error("a destination that only queries is offered as a modality, or is said to be sent drafts")
	}
	move := []string{"calling_ae", "CBCT1", "host", "127.0.0.1"}
	root.wantTold("127.0.1.0/24", "/peers/allow", move...)
	root.wantTold("may now send", "/peers/allow", append(move, "replaces", "127.0.1.0/24")...)

	keys := regexp.MustCompile(`_title|_set|\b(url|username|tls|send:|destinations|modalities)\b`)
	dicom := []string{"ae_title", "A", "address", "127.0.0.1:104"}
	for _, c := range []struct {
		form, want string
		fields     []string
	}{
		{"destination", "needs one way", nil},
		{"destination", "“AE title” is missing", []string{"address", "127.0.0.1:104"}},
		{"destination", `“AE title” "url ae_title is too long"`, []string{"ae_title", "url ae_title is too long"}},
		{"destination", "has a login", append(dicom, "username", "x")},
		{"destination", "“May query from”", append(dicom, "host", "a b")},
		{"destination", "“Only scans from”", append(dicom, "modalities", "NOBODY")},
		{"destination", "“Its authority”", append(dicom, "tls", "true", "ca", "ca.pem")},
		{"destination", "“TLS”", []string{"url", "http://localhost", "tls", "true"}},
		{"destination", "nothing ticked", []string{"url", "http://localhost", "ae_title", "A"}},
		{"destination", "holds a login", []string{"url", "http://a:b@localhost"}},
		{"modality", "“Allowed from”", []string{"ae_title", "A", "host", "a b"}},
		{"modality", "“Its own address”", []string{"ae_title", "A", "address", "a"}},
		{"modality", "“Character set”", []string{"ae_title", "A", "character_set", "x"}},
	} {
		got := root.told("/peers/"+c.form, slices.Concat([]string{"name", "new", "send", "sr"}, c.fields)...)
		if !strings.Contains(got, c.want) || keys.MatchString(regexp.MustCompile(`".*"`).ReplaceAllString(got, "")) {
			t.Errorf("%q gives: %s", c.fields, got)
		}
	}
}

func TestAReasonOfOnlySpacesIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	job, ada := s.send(odalys, admin.Analysed), s.staff("ada", account.Reporter)
	for _, reason := range []string{"  ", "\u00a0\u200b"} {
		if _, err := s.Retract(t.Context(), job.ID, api.Retraction{Reason: reason}); err == nil {
			t.Fatalf("the API takes %q", reason)
		}
	}
	for _, reason := range []string{"", "  "} {
		ada.wantTold("say why", "/studies/"+job.ID+"/retract", "reason", reason)
	}
}
