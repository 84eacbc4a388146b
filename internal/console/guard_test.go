package console

import (
	"crypto/tls"
	"errors"
	"net/http"
	"strings"
	"syscall"
	"testing"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

var placeholders = strings.NewReplacer("{id}", "0123456789abcdef", "{name}", "nobody", "{$}", "")

// listed has routes to list, and none to call.
var listed = &console{API: &admin.API{}}

func TestEveryRouteNeedsItsRole(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	nobody := s.stranger()
	visitors, tokens := map[account.Role]visitor{}, map[account.Role]string{}
	for role, name := range map[account.Role]string{
		account.Viewer: "vic", account.Reporter: "ada", account.Administrator: "root",
	} {
		visitors[role] = s.staff(name, role)
		tokens[role] = "Bearer " + visitors[role].token()
	}
	for _, route := range listed.pageRoutes() {
		path := placeholders.Replace(route.path)
		if route.access == nil {
			if !has([]string{"/login", "/login/oidc", "/login/oidc/callback", "/static/nobody"}, path) {
				t.Errorf("%s needs no login", path)
			}
			continue
		}
		for _, token := range []string{"", tokens[account.Administrator]} {
			if to := nobody.do(route.method, path, "", "Authorization", token).
				want(http.StatusSeeOther).Header.Get("Location"); !strings.HasPrefix(to, "/login") {
				t.Errorf("%s leads a stranger to %s", path, to)
			}
		}
		for role, v := range visitors {
			if !route.access.admits(role) {
				v.do(route.method, path, "").want(http.StatusForbidden)
			}
		}
	}
	for _, route := range listed.apiRoutes() {
		path := api.Prefix + placeholders.Replace(route.path)
		nobody.do(route.method, path, "", "Authorization", "Bearer ").want(http.StatusUnauthorized)
		visitors[account.Administrator].do(route.method, path, "").want(http.StatusUnauthorized)
		for role, token := range tokens {
			if !route.access.admits(role) {
				nobody.do(route.method, path, "", "Authorization", token).want(http.StatusForbidden)
			}
		}
	}
}

func TestOnlyAReporterSignsAndOnlyAnAdministratorChangesPeers(t *testing.T) {
	t.Parallel()
	s := newSite(t, scanner)
	job := s.send(odalys, admin.Analysed)
	viewer, reporter := s.staff("vic", account.Viewer), s.staff("ada", account.Reporter)
	sign, version := "/studies/"+job.ID+"/sign", reporter.version(job)

	if page := viewer.get("/studies/"+job.ID).want(http.StatusOK,
		"Quillfeather").text; strings.Contains(page, `action="/studies`) || strings.Contains(page, "/review") {
		t.Error("a viewer is offered a change")
	}
	viewer.post(sign, "version", version).want(http.StatusForbidden, "needs the role reporter")
	s.staff("root", account.Administrator).post(sign, "version", version).want(http.StatusForbidden)
	if now := must.Get(s.Job(t.Context(), job.Scan)); now.SignedBy != "" {
		t.Fatalf("%s signed", now.SignedBy)
	}

	reporter.post("/peers/modality", "ae_title", "OTHER").want(http.StatusForbidden, "needs the role administrator")
	reporter.post("/peers/modality/remove", "name", "CBCT1").want(http.StatusForbidden)
	var modalities []admin.Modality
	if must.Do(s.Call(t.Context(), get, "/modalities", nil, &modalities)); len(modalities) != 1 ||
		modalities[0].AETitle != "CBCT1" {
		t.Errorf("the modalities are %v", modalities)
	}

	reporter.post(sign, "version", version).want(http.StatusSeeOther)
	if now := must.Get(s.Job(t.Context(), job.Scan)); now.SignedBy == "" {
		t.Error("the reporter could not sign either")
	}
	for query, want := range map[string]int{"actor=ada&action=denied": 2, "actor=vic&action=view": 1} {
		var log admin.Page[admin.Entry]
		if must.Do(s.Call(t.Context(), get, "/audit?"+query, nil, &log)); log.Total != want {
			t.Errorf("the audit log has %d entries with %s", log.Total, query)
		}
	}
}

func TestRequestsFromOtherSitesAndNamesAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t, "http: {hosts: [console.example.org]}\n")
	root := s.staff("root", account.Administrator)
	for _, from := range [][]string{
		{"Origin", "http://other.example"}, {"Origin", "null"}, {"Origin", "http://127.0.0.1:1"},
		{"Sec-Fetch-Site", "cross-site"}, {"Sec-Fetch-Site", "same-site"},
	} {
		root.do(post, "/delivery/pause", "paused=true", from...).want(http.StatusForbidden, "another site")
		s.stranger().do(post, "/login", "name=root", from...).want(http.StatusForbidden)
	}
	if must.Get(s.Status(t.Context())).Paused {
		t.Fatal("another site paused delivery")
	}
	root.do(post, "/delivery/pause", "paused=true", "Origin", s.url).want(http.StatusSeeOther)
	if !must.Get(s.Status(t.Context())).Paused {
		t.Fatal("the console's own form did nothing")
	}

	for host, status := range map[string]int{
		"localhost:8080": http.StatusOK, "[::1]:8080": http.StatusOK, "Console.Example.org.": http.StatusOK,
		"other.example": http.StatusMisdirectedRequest, "localhost.other.example": http.StatusMisdirectedRequest,
		"127.0.0.1.other.example": http.StatusMisdirectedRequest,
	} {
		s.stranger().do(get, "/login", "", "Host", host).want(status)
	}
	for next, want := range map[string]string{
		"/peers?x=1": "/peers?x=1", "//other.example": "/", `/\other.example`: "/", "https://other.example": "/",
		"/%09/other.example": "/",
	} {
		if got := root.get("/login?next=" + next).Header.Get("Location"); got != want {
			t.Errorf("next=%s leads to %s", next, got)
		}
	}
	root.post("/peers/modality", "ae_title", strings.Repeat("x", largestBody)).want(http.StatusRequestEntityTooLarge)
}

func TestALockedOutAdministratorGetsBackIn(t *testing.T) {
	t.Parallel()
	s := newSite(t, "")
	root := s.staff("root", account.Administrator)
	token := root.token()
	s.Secrets = append(s.Secrets, token)
	s.Stop(syscall.SIGTERM)
	if _, err := s.Status(t.Context()); !errors.Is(err, api.ErrNoNode) {
		t.Errorf("a node that is down gives %v", err)
	}
	s.Start()
	root.get("/peers").want(http.StatusOK)
	must.Get(must.Get(api.New(s.url+"/", token)).Status(t.Context()))

	guess := func() reply { return s.stranger().post("/login", "name", "root", "password", "a guess") }
	peertest.Eventually(t, "a guess to be put off", func() bool { return guess().Header.Get("Retry-After") != "" })
	s.connect()
	invitation := must.Get(s.ResetAccount(t.Context(), "root"))
	root.get("/peers").want(http.StatusSeeOther)
	root.post("/login", "name", "root", "password", invitation.Password).want(http.StatusSeeOther)
	if to := root.get("/peers").Header.Get("Location"); !strings.HasPrefix(to, "/password") {
		t.Errorf("a provisional password leads to %q", to)
	}
	if _, err := must.Get(api.New(s.url, token)).Status(t.Context()); err == nil {
		t.Error("a token outlived the reset")
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	certificates := peertest.NewCertificates(t)
	s := newSite(t, "http: {tls: {certificate: %q, key: %q}}\n", certificates.CertFile, certificates.KeyFile)
	invitation := must.Get(s.AddAccount(t.Context(), account.Account{Name: "vic", Role: account.Viewer}))

	s.url = "https://" + s.HTTP
	v := s.stranger()
	v.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: certificates.Pool}, DisableKeepAlives: true}
	cookie := v.post("/login", "name", "vic", "password", invitation.Password).want(http.StatusSeeOther).Cookies()[0]
	if !cookie.Secure || !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %s", cookie)
	}
}
