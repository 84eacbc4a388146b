package doctor

import (
	"slices"
	"testing"

	"dentinel/conf"
	"dentinel/internal/testkit/peertest"
)

func TestDirectoriesTheViewerAndTheAuditRepositoryAreCheckedOnceTheyAreSet(t *testing.T) {
	certificates, repository, dead := peertest.NewCertificates(t), peertest.FreeAddress(t), peertest.FreeAddress(t)
	peertest.StartRsyslog(t, repository, certificates)
	anonymous := &conf.ClientTLS{CA: conf.Path(certificates.CAFile)}
	known := &conf.ClientTLS{
		CA:          anonymous.CA,
		Certificate: conf.Path(certificates.CertFile),
		Key:         conf.Path(certificates.KeyFile),
	}
	for _, c := range []struct {
		settings conf.Settings
		want     []Verdict
	}{
		{conf.Settings{}, nil},
		{conf.Settings{
			Audit:  conf.Audit{Repository: conf.Address(repository), TLS: known},
			Viewer: conf.Viewer{URL: "http://" + peertest.Listen(t).Addr().String() + "/{study_uid}"},
		}, []Verdict{OK, OK}},
		{conf.Settings{
			Audit:  conf.Audit{Repository: conf.Address(repository), TLS: anonymous},
			Viewer: conf.Viewer{URL: "http://" + dead + "/{study_uid}"},
			SignIn: conf.SignIn{LDAP: &conf.LDAP{URL: "ldap://" + dead}, OIDC: &conf.OIDC{Issuer: "http://" + dead}},
		}, []Verdict{Failed, Warning, Failed, Failed}},
	} {
		d, ctx := Doctor{Settings: &c.settings}, t.Context()
		findings := slices.Concat(d.auditRepository(ctx), d.viewer(ctx), d.directories(ctx))
		if !slices.EqualFunc(findings, c.want, func(f Finding, v Verdict) bool { return f.Verdict == v }) {
			t.Errorf("got %+v, want %v", findings, c.want)
		}
	}
}
