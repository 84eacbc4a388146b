package console

import (
	"crypto/tls"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/console/directory"
	"dentinel/internal/node/admin"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/nodetest"
	"dentinel/internal/testkit/peertest"
)

// awaitLeaving waits until a session has ended, and wants a token to have ended with it.
func (v visitor) awaitLeaving(token string) {
	v.site.t.Helper()
	peertest.Eventually(
		v.site.t,
		"the session's end",
		func() bool { return v.get("/account").StatusCode != http.StatusOK },
	)
	v.do(get, api.Prefix+"/me", "", "Authorization", "Bearer "+token).want(http.StatusUnauthorized)
}

func TestADirectoryUserSignsAReportAndLeavesAndALocalAdministratorOutlastsTheDirectory(t *testing.T) {
	t.Parallel()
	const group, theirs = "cn=reporters," + peertest.LDAPBase, "otter saddle 9034"
	certificates := peertest.NewCertificates(t)
	server := peertest.StartSlapd(t, certificates)
	ada, namesake := server.AddPerson("ada", "Dr Ada Okafor", theirs), server.AddPerson("root", "Not Root", theirs)
	server.AddPerson("porter", "A Porter", theirs)
	server.Add(group, "groupOfNames", "member", ada)
	server.Set(group, "member", ada, namesake)
	s := newSite(t, scanner+`sign_in: {recheck: 200ms, ldap: {url: %q, tls: {ca: %q}, username: %q, password: %q, base: %q,
  groups: [{name: %q, role: reporter}]}}`,
		server.StartTLS, certificates.CAFile, peertest.LDAPManager, peertest.LDAPPassword, peertest.LDAPBase, group)
	s.Secrets = append(s.Secrets, theirs, peertest.LDAPPassword)
	job := s.send(odalys, admin.Analysed)
	s.staff("root", account.Administrator)

	v := s.stranger()
	v.post("/login", "name", "root", "password", theirs).want(http.StatusUnauthorized)
	v.post("/login", "name", "ada", "password", "").want(http.StatusUnauthorized)
	v.post("/login", "name", "porter", "password", theirs).want(http.StatusForbidden, "None of your groups")
	v.post("/login", "name", "Ada", "password", theirs).want(http.StatusSeeOther)
	v.post("/studies/"+job.ID+"/sign", "version", v.version(job)).want(http.StatusSeeOther)
	v.get("/studies/"+job.Scan+"/files/report.txt").want(http.StatusOK, "Dr Ada Okafor")
	v.post("/password", "current", theirs, "password", password, "again", password).want(http.StatusConflict)
	token := v.token()
	v.do(get, api.Prefix+"/me", "", "Authorization", "Bearer "+token).want(http.StatusOK, `"source":"ldap"`)

	server.Set(group, "member", namesake)
	v.awaitLeaving(token)
	s.wantAudited(3, "action", "failed sign-in")
	peertest.Eventually(
		t,
		"its line in the audit log",
		func() bool { return len(s.audited("actor", "the directory")) == 1 },
	)

	server.Stop()
	v.post("/login", "name", "ada", "password", theirs).want(http.StatusBadGateway, "only a local account")
	v.post("/login", "name", "root", "password", password).want(http.StatusSeeOther)
	v.get("/accounts").want(http.StatusOK, ">Left<")
}

// newSiteWithProvider starts a provider that knows the site's address, and then the site.
func newSiteWithProvider(t *testing.T, certificates *peertest.Certificates, more string) (*site, *peertest.Provider) {
	n := nodetest.New(t, must.Get(os.Executable()))
	callback, trust := "http://"+n.HTTP+"/login/oidc/callback", "{}"
	provider := peertest.StartProvider(t, callback, certificates)
	if certificates != nil {
		trust = fmt.Sprintf("{ca: %q}", certificates.CAFile)
	}
	n.Configure(basics+`sign_in: {recheck: 300ms, oidc: {issuer: %q, tls: %s, client_id: %s, client_secret: %q,
  redirect_url: %q, groups: [{name: it, role: administrator}, {name: staff, role: viewer}]}}
%s`, provider.Issuer, trust, peertest.ClientID, peertest.ClientSecret, callback, more).Start()
	n.Secrets = []string{peertest.ClientSecret}
	s := &site{Node: n, t: t, url: "http://" + n.HTTP}
	s.connect()
	return s, provider
}

// atProvider signs in there as a subject, with one field of the request replaced unless that is "". It returns the
// path to which the provider sends the browser back.
func (v visitor) atProvider(subject, field string) string {
	at := must.Get(url.Parse(v.get("/login/oidc?next=/delivery").want(http.StatusSeeOther).Header.Get("Location")))
	if query := at.Query(); field != "" {
		query.Set(field, strings.Repeat("x", 43))
		at.RawQuery = query.Encode()
	}
	for at.Host != v.site.HTTP {
		if strings.HasPrefix(at.Path, "/interaction/") {
			at.RawQuery = "as=" + subject
		}
		response := must.Get(v.http.Get(at.String()))
		must.Do(response.Body.Close())
		at = must.Get(response.Location())
	}
	return at.RequestURI()
}

func TestSingleSignOn(t *testing.T) {
	t.Parallel()
	certificates := peertest.NewCertificates(t)
	s, provider := newSiteWithProvider(t, certificates, "")
	people := map[string]peertest.Claims{
		"1": {Name: "Admin", FullName: "Ines Tamm", Groups: []string{"staff", "it"}},
		"2": {Name: "porter", Groups: []string{"IT", "it-alumni"}},
	}
	provider.SetPeople(people)
	newBrowser := func() visitor {
		v := s.stranger()
		v.http.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: certificates.Pool}, DisableKeepAlives: true}
		return v
	}

	for field, status := range map[string]int{
		"state": http.StatusBadRequest, "code_challenge": http.StatusBadRequest, "nonce": http.StatusBadGateway,
	} {
		v := newBrowser()
		v.get(v.atProvider("1", field)).want(status)
		v.get("/account").want(http.StatusSeeOther)
	}
	v := newBrowser()
	v.get(v.atProvider("2", "")).want(http.StatusForbidden, "None of your groups")

	v = newBrowser()
	back, other := v.atProvider("1", ""), newBrowser()
	other.get(back).want(http.StatusBadRequest, "another browser")
	other.get("/login/oidc")
	other.get(back).want(http.StatusBadRequest, "another browser")
	if to := v.get(back).want(http.StatusSeeOther).Header.Get("Location"); to != "/delivery" {
		t.Errorf("the sign-in leads to %s", to)
	}
	s.Secrets = append(s.Secrets, must.Get(url.Parse(back)).Query().Get("code"))
	v.get("/accounts").want(http.StatusOK, "admin-2", "Ines Tamm")
	token := v.token()

	// Each change takes another use of a refresh token, which the provider replaces each time.
	people["1"] = peertest.Claims{Name: "renamed", Groups: []string{"staff"}}
	provider.SetPeople(people)
	peertest.Eventually(t, "a lesser role", func() bool { return v.get("/accounts").StatusCode == http.StatusForbidden })
	v.do(get, api.Prefix+"/me", "", "Authorization", "Bearer "+token).want(http.StatusOK, "admin-2", "viewer")
	delete(people, "1")
	provider.SetPeople(people)
	v.awaitLeaving(token)

	settings := *must.Get(conf.Load(filepath.Join(s.Dir, "settings.yaml"))).SignIn.OIDC
	must.Do(directory.OIDC{Settings: settings}.Check(t.Context()))
	for cause, change := range map[string]func(*conf.OIDC){
		"invalid_client":    func(o *conf.OIDC) { o.ClientSecret = "wrong" },
		"unknown authority": func(o *conf.OIDC) { o.TLS = nil },
	} {
		wrong := settings
		change(&wrong)
		if err := (directory.OIDC{Settings: wrong}).Check(t.Context()); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("want %s, got %v", cause, err)
		}
	}
	provider.Stop()
	v.get("/login/oidc").want(http.StatusBadGateway, "only a local account")
}

func TestBrowserSignsInAtAProviderAndFindsWhoSawAStudy(t *testing.T) {
	t.Parallel()
	s, provider := newSiteWithProvider(t, nil,
		scanner+`viewer: {name: OHIF, url: "http://localhost/viewer?study={study_uid}&id={patient_id}"}`)
	provider.SetPeople(map[string]peertest.Claims{"ines": {Name: "i.tamm", FullName: "Ines Tamm", Groups: []string{"it"}}})
	job, b := s.send(odalys, admin.Analysed), s.browser()

	b.open("/studies/" + job.Scan)
	b.inspect("login-single-sign-on")
	b.click("#single-sign-on", "")
	b.click("a", "ines")
	b.see("#viewer", "Open in OHIF")
	b.until(`document.getElementById("viewer").href === "http://localhost/viewer?study=%s&id=MRN77441"`, job.StudyUID)
	b.open("/audit")
	b.fill("q", "mrn77441\r")
	b.until(`new URLSearchParams(location.search).get("zone") === Intl.DateTimeFormat().resolvedOptions().timeZone`)
	b.see("tr:has([href$=view])", "i.tamm")
	b.inspect("audit-patient")
}
