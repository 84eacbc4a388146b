package api

import (
	"bytes"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"dentinel/conf"
)

// LocalFile is where, in the data folder, a node leaves its Local at each start.
const LocalFile = "console/local.json"

// Local lets whoever can read the data folder call the node as an administrator. They could read all of it anyway.
type Local struct {
	URL         string `json:"url"`
	Token       string `json:"token"`
	Certificate []byte `json:"certificate,omitempty"` // that the node shows, in DER
}

// Connect returns a client of the node that has the settings' data folder.
func Connect(settings *conf.Settings) (*Client, error) {
	path := filepath.Join(string(settings.DataDir), LocalFile)
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%w on the data folder %s; start `dentinel serve`, or name its settings with --config",
			ErrNoNode, settings.DataDir)
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("this user may not read the data folder %s; use sudo, or set DENTINEL_URL and DENTINEL_TOKEN",
			settings.DataDir)
	case err != nil:
		return nil, err
	}
	var local Local
	if err := json.Unmarshal(text, &local); err != nil {
		return nil, fmt.Errorf("%s is damaged; restart the node", path)
	}
	return local.client(), nil
}

// New returns a client of the node at an address such as https://dentinel.example.org:8080.
func New(address, token string) (*Client, error) {
	address, token = strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(address), "/"), Prefix),
		strings.TrimSpace(token)
	if u, err := url.Parse(address); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("DENTINEL_URL is no address of a node; write it as https://dentinel.example.org:8080")
	}
	if token == "" {
		return nil, errors.New("DENTINEL_URL needs DENTINEL_TOKEN; make a token on your account's page in the console")
	}
	return &Client{address, token, &http.Client{CheckRedirect: noRedirect}}, nil
}

// client trusts the node's own certificate alone, which need not name the loopback address.
func (l Local) client() *Client {
	pinned := &tls.Config{
		InsecureSkipVerify: true, // VerifyConnection is stricter.
		VerifyConnection: func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, l.Certificate) {
				return errors.New("it shows another certificate than the node started with; restart the node")
			}
			return nil
		},
	}
	return &Client{
		l.URL, l.Token, &http.Client{
			CheckRedirect: noRedirect, Transport: &http.Transport{TLSClientConfig: pinned, DisableKeepAlives: true},
		},
	}
}

// noRedirect follows no redirect, which would turn a POST into a GET that seems to succeed.
func noRedirect(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
