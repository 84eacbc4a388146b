package conf

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
)

// ServerTLS makes a listener speak TLS only. With ClientCA, each caller must show a certificate that it signed.
type ServerTLS struct {
	Certificate Path `key:"certificate" required:"true"`
	Key         Path `key:"key" required:"true"`
	ClientCA    Path `key:"client_ca"`
}

// ClientTLS makes calls to a peer use TLS. Without CA, the system's authorities are trusted. With Fingerprint, only the
// certificate that has this SHA-256 digest is.
type ClientTLS struct {
	CA          Path   `key:"ca" json:"ca,omitzero"`
	Certificate Path   `key:"certificate" json:"certificate,omitzero"`
	Key         Path   `key:"key" json:"key,omitzero"`
	ServerName  string `key:"server_name" json:"server_name,omitzero"`
	Fingerprint string `key:"fingerprint" json:"fingerprint,omitzero"`
}

// Config reads the files. It returns nil for a nil receiver: no TLS.
func (t *ServerTLS) Config() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	config, err := withCertificate(t.Certificate, t.Key)
	if err == nil && t.ClientCA != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs, err = readAuthorities(t.ClientCA)
	}
	return config, err
}

// Config reads the files. It returns nil for a nil receiver: no TLS.
func (t *ClientTLS) Config() (*tls.Config, error) {
	if t == nil {
		return nil, nil
	}
	config, err := withCertificate(t.Certificate, t.Key)
	if err != nil {
		return nil, err
	}
	config.ServerName = t.ServerName
	switch {
	case t.CA != "" && t.Fingerprint != "":
		return nil, errors.New("has both ca and fingerprint; remove ca, since a fingerprint takes its place")
	case t.CA != "":
		config.RootCAs, err = readAuthorities(t.CA)
	case t.Fingerprint != "":
		err = pin(config, t.Fingerprint)
	}
	return config, err
}

// pin makes a client accept one certificate, whatever its issuer, names and dates. The handshake still proves that the
// peer has its key.
func pin(config *tls.Config, fingerprint string) error {
	want, err := hex.DecodeString(strings.NewReplacer(":", "", " ", "").Replace(fingerprint))
	if err != nil || len(want) != sha256.Size {
		return errors.New("has a fingerprint that is not 64 hexadecimal digits; " +
			"give what `openssl x509 -noout -fingerprint -sha256 -in CERTIFICATE` prints after the equals sign")
	}
	config.InsecureSkipVerify = true
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if sha256.Sum256(state.PeerCertificates[0].Raw) != [sha256.Size]byte(want) {
			return &tls.CertificateVerificationError{
				UnverifiedCertificates: state.PeerCertificates, Err: errors.New("it does not have the fingerprint that is set"),
			}
		}
		return nil
	}
	return nil
}

func withCertificate(certificate, key Path) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if certificate == "" && key == "" {
		return config, nil
	}
	if certificate == "" || key == "" {
		return nil, errors.New("has only one of certificate and key; give both or neither")
	}
	pair, err := tls.LoadX509KeyPair(string(certificate), string(key))
	if errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("cannot be read (%w); give the file the node's group, and the mode 640", err)
	} else if err != nil {
		return nil, fmt.Errorf("has no usable certificate (%w); give a PEM certificate and its key, without a passphrase",
			err)
	}
	config.Certificates = []tls.Certificate{pair}
	return config, nil
}

func readAuthorities(path Path) (*x509.CertPool, error) {
	pem, err := os.ReadFile(string(path))
	if err != nil {
		return nil, fmt.Errorf("has no usable authority (%w); give a readable PEM file", err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fmt.Errorf("finds no certificate in %q; give a PEM file", path)
	}
	return pool, nil
}
