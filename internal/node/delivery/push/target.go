package push

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"syscall"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node/delivery"
)

// ToDestination sends as the node does.
func ToDestination(s *conf.Settings, d conf.Destination) (Target, error) {
	transport, err := delivery.NewTransport(s, d)
	return Target{Name: d.Name, transport: transport, withHint: func(err error) error {
		return fmt.Errorf(`%w; "dentinel echo %s" says what to fix`, err, d.Name)
	}}, err
}

// ToNode sends to the node on this machine, under a modality's title. An empty one asks it to choose.
func ToNode(ctx context.Context, s *conf.Settings, title conf.AETitle) (Target, error) {
	listen, err := net.ResolveTCPAddr("tcp", string(s.DICOM.Listen))
	if err != nil {
		return Target{}, fmt.Errorf("%w; set dicom.listen to an address of this machine", err)
	}
	if listen.IP == nil || listen.IP.IsUnspecified() {
		listen.IP = net.IPv4(127, 0, 0, 1)
	}
	if title, err = chooseTitle(ctx, s.Modalities, listen.AddrPort().Addr().Unmap(), title); err != nil {
		return Target{}, err
	}
	remote := dimse.Remote{Address: listen.String(), CallingAE: string(title), CalledAE: string(s.DICOM.AETitle)}
	remote.TLS, err = trustOnly(s.DICOM.TLS)
	return Target{
		Name: fmt.Sprintf("%s as %s", remote.CalledAE, title), transport: delivery.CStore{Remote: remote},
		withHint: withNodeHint,
	}, err
}

// chooseTitle never guesses: a title decides who gets the results, and its slice direction could mirror another
// scanner's scan.
func chooseTitle(
	ctx context.Context, modalities []conf.Modality, here netip.Addr, wanted conf.AETitle,
) (conf.AETitle, error) {
	allowed := slices.DeleteFunc(slices.Clone(modalities), func(m conf.Modality) bool {
		return !m.Host.Matches(ctx, here)
	})
	var titles []conf.AETitle
	for _, m := range allowed {
		titles = append(titles, m.AETitle)
	}
	switch {
	case titles == nil:
		return "", fmt.Errorf(
			`no modality may store from this machine; add "- {ae_title: LOCAL, host: %s}" under modalities, and reload `+
				`the node`, here)
	case slices.Contains(titles, wanted):
		return wanted, nil
	case wanted != "":
		return "", fmt.Errorf("%q is no modality that may store from this machine; use one of %q", wanted, titles)
	case len(allowed) > 1:
		return "", fmt.Errorf("several modalities may store from this machine; choose one of %q with --as", titles)
	case allowed[0].SliceDirection+allowed[0].Axes != "":
		return "", fmt.Errorf(
			"%[1]s has a slice direction or axes, which could mirror another scanner's scan; "+
				"if this scan is its own, add --as %[1]q",
			titles[0])
	}
	return titles[0], nil
}

// trustOnly accepts the node's own certificate, which need not name the loopback address, and shows it if one is asked
// for.
func trustOnly(server *conf.ServerTLS) (*tls.Config, error) {
	own, err := server.Config()
	if own == nil {
		return nil, err
	}
	return &tls.Config{
		Certificates:       own.Certificates,
		InsecureSkipVerify: true, // VerifyConnection is stricter.
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, own.Certificates[0].Certificate[0]) {
				return errors.New("it shows another certificate than dicom.tls names")
			}
			return nil
		},
	}, err
}

func withNodeHint(err error) error {
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return fmt.Errorf("%w; start the node, or use --to for a destination", err)
	case errors.Is(err, dimse.ErrCallingAE):
		return fmt.Errorf("%w; reload the node, if you have just added that title", err)
	}
	return fmt.Errorf("%w; see the node's log, and restart it if you have changed the settings under dicom", err)
}
