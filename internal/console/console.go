// Package console serves the node's web pages and its JSON API, both behind a login.
//
// routes.go lists each route with the roles that may use it, and guard.go holds every request to that list.
package console

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
	"dentinel/internal/node"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/erasure"
	"dentinel/internal/node/admin/review"
)

type console struct {
	http.Handler
	*admin.API
	reviews  *review.Service
	patients *erasure.Patients
	backup   func(ctx context.Context, by admin.Actor, w io.Writer, allowDamaged bool) error
	accounts *account.Store
	log      *slog.Logger

	certificate *x509.Certificate // nil without TLS
	localToken  string
	origins     http.CrossOriginProtection
	flashes     flashes
	openReviews openReviews
	openScans   openScans
	shown       shown
}

// New returns the console of a node, for it to mount.
func New(n *node.Node) (node.Console, error) {
	c := &console{
		API: n.Admin(), reviews: n.Reviews(), patients: n.Patients(), backup: n.Backup, log: n.Admin().Node.Log,
		localToken: account.NewSecret(),
	}
	settings := c.Node.Settings().HTTP
	secure, err := settings.TLS.Config()
	if err != nil {
		return nil, fmt.Errorf("http.tls %w", err)
	}
	if secure != nil {
		c.certificate = secure.Certificates[0].Leaf
	}
	localFile := c.Node.Dir.Path(api.LocalFile)
	lifetime := account.Lifetime{
		Idle: settings.SessionIdle, Max: settings.SessionMax, Grace: c.Node.Settings().SignIn.Grace,
	}
	if c.accounts, err = account.Open(filepath.Dir(localFile), lifetime); err != nil {
		return nil, err
	}
	if err := c.writeLocalToken(localFile, n.HTTPAddress()); err != nil {
		return nil, err
	}
	c.Handler = c.handler()
	return c, nil
}

// writeLocalToken writes the token with which commands on this machine call the API. It is valid until the node stops.
func (c *console) writeLocalToken(path, address string) error {
	listening, err := netip.ParseAddrPort(address)
	if err != nil {
		return err
	}
	if listening.Addr().IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", fmt.Sprint(listening.Port()))
	}
	local := api.Local{URL: "http://" + address, Token: c.localToken}
	if c.certificate != nil {
		local.URL, local.Certificate = "https://"+address, c.certificate.Raw
	}
	if file := c.accounts.FirstPassword(); file != "" {
		c.log.Info("the console awaits its first sign-in", "url", local.URL, "account", account.FirstAccount,
			"password_file", file)
	}
	text, err := json.Marshal(local)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}
