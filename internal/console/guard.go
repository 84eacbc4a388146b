package console

import (
	"cmp"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"dentinel/internal/console/account"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/store/audit"
)

const (
	sessionCookie = "dentinel_session"
	largestBody   = 256 << 10

	// unknownAccount is the audit log's name for whoever has failed to sign in as nobody. No account can have it.
	unknownAccount = "unknown account"

	// pollHeader marks a request that a page makes by itself, which does not keep a session alive.
	pollHeader = "Dentinel-Poll"
)

// commandLine stands for whoever has the local token. No account can have its name.
var commandLine = account.Account{Name: "command line", Role: account.Administrator}

var safetyHeaders = map[string]string{
	"Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
	"Cache-Control":                "no-store",
	"Cross-Origin-Resource-Policy": "same-origin",
	"Referrer-Policy":              "same-origin", // With no-referrer, a browser would hide the Origin of our own forms.
	"X-Content-Type-Options":       "nosniff",
}

func (c *console) guard(route route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, plain *http.Request) {
		for name, value := range safetyHeaders {
			w.Header().Set(name, value)
		}
		plain.Body = http.MaxBytesReader(w, plain.Body, largestBody)
		r := &request{Request: plain, w: w, console: c}
		if !c.isOwnName(r.Host) {
			// Plain text, as not even the stylesheet would be served under this name.
			http.Error(w,
				"this node does not answer to that name; add it to http.hosts in the settings, or use the node's IP address",
				http.StatusMisdirectedRequest)
			return
		}
		err := c.admit(r, route.access)
		if err == nil {
			err = route.handle(r)
		}
		if err != nil {
			r.fail(err)
		}
	})
}

// isOwnName defeats DNS rebinding, in which a page reaches the node under a name that its author controls.
func (c *console) isOwnName(host string) bool {
	name := strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
	settings := c.Node.Settings().HTTP
	listening, _, _ := net.SplitHostPort(string(settings.Listen))
	_, notAddress := netip.ParseAddr(name)
	return notAddress == nil || name == "localhost" || name != "" && strings.EqualFold(name, listening) ||
		slices.Contains(settings.Hosts, name) || c.certificate != nil && c.certificate.VerifyHostname(name) == nil
}

func (c *console) admit(r *request, access access) error {
	if c.origins.Check(r.Request) != nil {
		return refuse(http.StatusForbidden, "this request came from another site, so nothing was changed; "+
			"a proxy in front of the node must pass on the Host header")
	}
	if !r.isAPI() && r.Method == post {
		if err := r.ParseForm(); err != nil {
			return unreadable(err)
		}
	}
	known := c.identify(r)
	switch {
	case access == nil:
		return nil
	case !known && r.isAPI():
		return refuse(http.StatusUnauthorized, "this needs a valid API token, sent as 'Authorization: Bearer TOKEN'")
	case !known:
		return errSignIn
	case r.user.Provisional && !slices.Contains([]string{"/password", "/logout", "/session"}, r.URL.Path):
		return errNewPassword
	case !access.admits(r.user.Role):
		if r.Method != get {
			c.audit(r, audit.Denied, r.Pattern)
		}
		return refuse(http.StatusForbidden, "this needs the role %s, and yours is %s", join(access, " or "), r.user.Role)
	}
	return nil
}

// identify takes tokens for the API alone, and sessions for the pages alone.
// So a token cannot make another, and no browser can be led to call the API.
func (c *console) identify(r *request) (known bool) {
	if r.isAPI() {
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return false
		}
		if subtle.ConstantTimeCompare([]byte(token), []byte(c.localToken)) == 1 {
			r.user = commandLine
			return true
		}
		return c.identifyToken(r, token)
	}
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return false
	}
	if r.user, known = c.accounts.Session(cookie.Value, !r.isPoll()); known {
		r.session = cookie.Value
	}
	return known
}

func (c *console) identifyToken(r *request, secret string) bool {
	user, token, valid := c.accounts.Bearer(secret)
	entry := admin.Entry{Action: audit.FailedToken}
	if token.ID != "" {
		entry.Detail = fmt.Sprintf("%s for %q", token.ID, token.Purpose)
	}
	if valid {
		r.user, entry.Action = user, audit.UseToken
	}
	by := admin.Actor{Name: cmp.Or(token.Account, unknownAccount), Address: r.from()}
	_ = c.Audit.Record(r.Context(), by, entry) // It logs a failure, and a full disk must not lock the API.
	return valid
}

// setSession with "" removes the cookie.
func (r *request) setSession(secret string) {
	r.setCookie(sessionCookie, secret, "/", 0)
	r.session = secret
}

// setCookie with no value removes one, and with no life sets one until the browser closes. Lax lets a link from a
// practice system open a study, and a provider send a browser back.
func (r *request) setCookie(name, value, path string, life time.Duration) {
	cookie := &http.Cookie{
		Name: name, Value: value, Path: path, MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.isSecure(),
	}
	if value == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(r.w, cookie)
}

// isSecure also holds where a proxy does the TLS. A browser on its way to or from a provider sends no Origin.
func (r *request) isSecure() bool {
	return r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://") ||
		strings.HasPrefix(r.URL.Path, oidcPath) && strings.HasPrefix(r.console.oidcLink(""), "https://")
}
