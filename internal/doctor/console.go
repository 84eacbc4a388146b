package doctor

import (
	"cmp"
	"context"
	"net"
	"net/url"

	"dentinel/internal/console/directory"
)

func (d Doctor) directories(ctx context.Context) (findings []Finding) {
	if s := d.Settings.SignIn.LDAP; s != nil {
		findings = append(findings, Failed.unless("sign_in.ldap", directory.LDAP{Settings: *s}.Check(ctx),
			"%s answers, and has people and each group", s.URL))
	}
	if s := d.Settings.SignIn.OIDC; s != nil {
		findings = append(findings, Failed.unless("sign_in.oidc", directory.OIDC{Settings: *s}.Check(ctx),
			"%s answers, and knows the client %s", s.Issuer, s.ClientID))
	}
	return findings
}

// viewer only warns, since it is the browsers that must reach it.
func (d Doctor) viewer(ctx context.Context) []Finding {
	link, err := url.Parse(d.Settings.Viewer.Link("1", "1", "1", "1", "1"))
	if err != nil || link.Scheme != "http" && link.Scheme != "https" { // There is none, or it is a desktop program.
		return nil
	}
	address := net.JoinHostPort(link.Hostname(), cmp.Or(link.Port(), link.Scheme))
	conn, err := (&net.Dialer{Timeout: peerTimeout}).DialContext(ctx, "tcp", address)
	if err != nil {
		return []Finding{Warning.on("viewer", "%v; unless only browsers can reach it, correct viewer.url", err)}
	}
	_ = conn.Close()
	return []Finding{OK.on("viewer", "%s takes connections", link.Host)}
}
