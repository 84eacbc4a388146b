package conf

import (
	"net"
	"net/url"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

func (l *loader) checkHTTP(h *HTTP) error {
	for i, name := range h.Hosts {
		if checkHost(name) != nil || strings.Contains(name, "/") {
			return l.fault("http.hosts",
				"names %q, which is no host name; write it without http:// and without a port, such as dentinel.example.org", name)
		}
		h.Hosts[i] = strings.ToLower(strings.TrimSuffix(name, "."))
	}
	if _, err := h.TLS.Config(); err != nil {
		return l.fault("http.tls", "%v", err)
	}
	return nil
}

func (l *loader) checkNATS(s *Settings) error {
	n := s.NATS
	switch {
	case n.Lease < time.Second:
		return l.fault("nats.lease", "is too short for a worker to renew; use 1s or more")
	case n.URL == "" && n != NATS{Replicas: 1, Lease: n.Lease}:
		return l.fault("nats.url",
			"is missing, and the embedded server uses no login, TLS or replicas; add it, or remove those")
	case n.URL == "" && s.Analysis.Workers == 0:
		return l.fault("analysis.workers",
			"is 0, so nothing would be analysed; raise it, or set nats.url and run \"dentinel worker\" elsewhere")
	case n.URL == "":
		return nil
	case n.Token != "" && n.Username != "", n.Credentials != "" && n.Token+n.Username != "",
		n.Password != "" && n.Username == "":
		return l.fault("nats", "has an unclear login; give username and password, or token, or credentials")
	}
	for server := range strings.SplitSeq(n.URL, ",") {
		if u, err := url.Parse(strings.TrimSpace(server)); err != nil || u.Host == "" ||
			u.Scheme != "nats" && u.Scheme != "tls" {
			return l.fault("nats.url",
				"is not a list of NATS servers; write it as nats://host:4222, with commas between several")
		}
	}
	return l.checkPeer("nats", "", n.TLS)
}

func (l *loader) checkRewriter(r Rewriter) error {
	switch u, ok := webAddress(r.URL); {
	case r.URL == "" && r.Model+r.Key != "":
		return l.fault("rewriter.url", "is missing; add it, or remove the section to do without a rewriter")
	case r.URL == "":
	case !ok:
		return l.fault("rewriter.url", "is not a web address; give the API's root, such as http://127.0.0.1:8081/v1")
	case u.User != nil:
		return l.fault("rewriter.url", "holds a login; move it to rewriter.key")
	}
	return nil
}

func (l *loader) checkAudit(a Audit) error {
	switch host, port, _ := net.SplitHostPort(string(a.Repository)); {
	case a.Repository == "" && a.TLS != nil:
		return l.fault("audit.repository", "is missing; add it, or remove audit.tls")
	case a.Repository != "" && (host == "" || port == "0"):
		return l.fault("audit.repository", `cannot be called; give a host and a port, such as "audit.example.org:6514"`)
	}
	return l.checkPeer("audit", "", a.TLS)
}

func webAddress(text string) (*url.URL, bool) {
	u, err := url.Parse(text)
	return u, err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

// checkInstitution holds the name to what a DICOM Long String can carry.
func (l *loader) checkInstitution(name string) error {
	if utf8.RuneCountInString(name) > 64 || strings.ContainsFunc(name, func(r rune) bool {
		return r == '\\' || unicode.IsControl(r)
	}) {
		return l.fault("results.institution",
			"does not fit a DICOM attribute; use one line of 64 characters at most, without a backslash")
	}
	return nil
}
