package delivery

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
)

const echoTimeout = 15 * time.Second

// Echo calls a destination as a delivery would, and sends no object. The error ends with what to do about it.
func Echo(ctx context.Context, s *conf.Settings, d conf.Destination) error {
	ctx, cancel := context.WithTimeout(ctx, echoTimeout)
	defer cancel()
	transport, err := NewTransport(s, d)
	if err != nil {
		return err
	}
	return withHint(transport.Echo(ctx), s, d)
}

// withHint adds to an error what to do about a peer that cannot be reached.
func withHint(err error, s *conf.Settings, d conf.Destination) error {
	_, unknownName := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[*net.OpError](err)
	shown, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case untrusted:
		return fmt.Errorf("%w; %s", err, howToTrust(shown.UnverifiedCertificates[0], d.TLS))
	case errors.Is(err, dimse.ErrCalledAE):
		return fmt.Errorf("%w; correct its ae_title", err)
	case errors.Is(err, dimse.ErrCallingAE):
		return fmt.Errorf("%w; add %s and this machine's address to the peers that it knows", err, s.DICOM.AETitle)
	case errors.Is(err, dimse.ErrBusy):
		return fmt.Errorf("%w; try again later, or raise its limit of associations", err)
	case unknownName:
		return fmt.Errorf("%w; correct the host's name", err)
	case errors.Is(err, context.DeadlineExceeded), network != nil && network.Timeout():
		return fmt.Errorf("%s did not answer in time; check its address, and any firewall on the way", d.Place())
	case network != nil && network.Op == "dial":
		return fmt.Errorf("%w; check that it runs, and its address and port", err)
	case err != nil && d.URL == "":
		return fmt.Errorf("%w; check that this is its DICOM port, that it knows %s, and that both sides or neither use TLS",
			err, s.DICOM.AETitle)
	}
	return err
}

func howToTrust(shown *x509.Certificate, settings *conf.ClientTLS) string {
	pin := fmt.Sprintf("have the peer's administrator confirm that its SHA-256 fingerprint is %s, "+
		"and set that as tls.fingerprint", strings.ReplaceAll(fmt.Sprintf("% X", sha256.Sum256(shown.Raw)), " ", ":"))
	switch {
	case settings != nil && settings.Fingerprint != "":
		return "if the certificate was renewed, " + pin
	case len(shown.DNSNames)+len(shown.IPAddresses) == 0:
		return "the certificate has no subject alternative name, so no tls.server_name can match: " + pin +
			" in place of tls.ca"
	}
	return "set its tls.ca to the authority that signed its certificate, and tls.server_name to a name in that"
}
