package conf

import (
	"strings"
	"testing"
)

func TestUnsafeSignInViewerAndAuditSettingsAreRefused(t *testing.T) {
	const ldap = `sign_in: {ldap: {url: "ldap://dc", base: "dc=a", groups: [{name: "cn=g,dc=a", role: viewer}]}}`
	const oidc = `sign_in: {oidc: {issuer: "https://id", client_id: c, client_secret: hush,
  groups: [{name: g, role: viewer}], redirect_url: "https://Node/login/oidc/callback"}}`
	if s := mustLoad(t, t.TempDir(), ldap); !s.SignIn.LDAP.Encrypted() {
		t.Error("passwords would cross the network without TLS")
	}
	if s := mustLoad(t, t.TempDir(), oidc); len(s.HTTP.Hosts) != 1 || s.HTTP.Hosts[0] != "node" {
		t.Errorf("the console answers to %v", s.HTTP.Hosts)
	}
	for text, key := range map[string]string{
		strings.Replace(ldap, "//dc", "//a:hush@dc", 1):                "ldap.url",
		strings.Replace(ldap, "base", "username: a, base", 1):          "half a login",
		strings.Replace(ldap, "base", "filter: a=b, base", 1):          "ldap.filter",
		strings.Replace(ldap, "base", "name_attribute: a)(b, base", 1): "names an attribute",
		strings.Replace(ldap, "cn=g,dc=a", "radiologists", 1):          "groups.0.name",
		strings.Replace(oidc, "https://id", "http://id", 1):            "oidc.issuer",
		strings.Replace(oidc, "https://Node", "http://node", 1):        "oidc.redirect_url",
		strings.Replace(oidc, "/oidc/callback", "", 1):                 "oidc.redirect_url",
		strings.Replace(oidc, "[{name: g, role: viewer}]", "[]", 1):    "oidc.groups",
		`sign_in: {recheck: 1h}`:                                       "sign_in.grace",
		`viewer: {url: "https://v/"}`:                                  "no placeholder",
		`viewer: {url: "https://v/{study}"}`:                           "unknown one",
		`viewer: {url: "JavaScript:alert({study_uid})"}`:               "not a viewer's address",
		`viewer: {url: "/v/{study_uid}"}`:                              "not a viewer's address",
		`viewer: {url: "https://v{patient_id}/"}`:                      "choose the server",
		`viewer: {url: "https://a:hush@v/{study_uid}"}`:                "holds a login",
		`audit: {keep: 6m}`:                                            "means minutes",
		`audit: {tls: {}}`:                                             "audit.repository",
	} {
		if _, err := load(t, t.TempDir(), text); err == nil || !strings.Contains(err.Error(), key) ||
			strings.Contains(err.Error(), "hush") {
			t.Errorf("%s gives %v, want %s", text, err, key)
		}
	}
}

func TestAViewerLinkKeepsValuesAsTextOrIsLeftOut(t *testing.T) {
	v := mustLoad(t, t.TempDir(), `viewer: {url: "weasis://open/{patient_id}?s={study_uid}"}`).Viewer
	for id, want := range map[string]string{
		"a b&c=/#{study_uid}ø": "weasis://open/a%20b%26c%3D%2F%23%7Bstudy_uid%7D%C3%B8?s=1.2", "": "", "..": "", "*": "",
	} {
		if got := v.Link("1.2", "", "", id, ""); got != want {
			t.Errorf("%q gives %s", id, got)
		}
	}
}
