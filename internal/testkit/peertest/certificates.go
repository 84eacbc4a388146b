package peertest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"path/filepath"
	"testing"
	"time"
)

// Certificates are an authority and one certificate from it, good for a server on loopback and for a client.
// A second set serves as a stranger.
type Certificates struct {
	CAFile, CertFile, KeyFile string // PEM
	Pool                      *x509.CertPool
	Pair                      tls.Certificate
}

// NewCertificates makes a fresh set. Each change is applied to the certificate before it is signed.
func NewCertificates(t testing.TB, changes ...func(*x509.Certificate)) *Certificates {
	t.Helper()
	// RSA, because DCMTK's BCP 195 profile knows no other. One key serves both certificates, to halve the cost.
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	save := func(name, kind string, der []byte) string {
		return writeFile(t, filepath.Join(dir, name), pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	issue := func(template, issuer *x509.Certificate) *x509.Certificate {
		template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
		der, err := x509.CreateCertificate(rand.Reader, template, issuer, key.Public(), key)
		if err != nil {
			t.Fatal(err)
		}
		certificate, err := x509.ParseCertificate(der)
		if err != nil {
			t.Fatal(err)
		}
		return certificate
	}
	authority := &x509.Certificate{
		Subject: pkix.Name{CommonName: "Test authority " + rand.Text()},
		IsCA:    true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign,
	}
	authority = issue(authority, authority)
	leaf := &x509.Certificate{
		Subject:  pkix.Name{CommonName: "localhost"},
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		KeyUsage:    x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
		ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageServerAuth, x509.ExtKeyUsageClientAuth},
	}
	for _, change := range changes {
		change(leaf)
	}
	leaf = issue(leaf, authority)
	pool := x509.NewCertPool()
	pool.AddCert(authority)
	return &Certificates{
		CAFile:   save("ca.pem", "CERTIFICATE", authority.Raw),
		CertFile: save("cert.pem", "CERTIFICATE", leaf.Raw),
		KeyFile:  save("key.pem", "RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(key)),
		Pool:     pool,
		Pair:     tls.Certificate{Certificate: [][]byte{leaf.Raw}, PrivateKey: key, Leaf: leaf},
	}
}

// Config presents the certificate and trusts only its authority, as a server or as a client.
func (c *Certificates) Config() *tls.Config {
	return &tls.Config{
		Certificates: []tls.Certificate{c.Pair}, RootCAs: c.Pool, ClientCAs: c.Pool, MinVersion: tls.VersionTLS12,
	}
}

// DCMTKArgs are the arguments that give one of DCMTK's tools the same settings as Config.
func (c *Certificates) DCMTKArgs() []string {
	return []string{"--enable-tls", c.KeyFile, c.CertFile, "--add-cert-file", c.CAFile}
}
