package dimse

import (
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
)

// TLSProfile returns a copy of config that follows BCP 195: TLS 1.2 or later, with forward secrecy and
// authenticated encryption. Certificates, roots and whether a client needs a certificate stay as config has them.
func TLSProfile(config *tls.Config) *tls.Config {
	config = config.Clone()
	config.MinVersion = max(config.MinVersion, tls.VersionTLS12)
	config.CipherSuites = []uint16{
		tls.TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256,
		tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384,
		tls.TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256,
		tls.TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384,
	}
	return config
}

// socket returns the connection beneath any TLS.
func socket(conn net.Conn) net.Conn {
	if secured, ok := conn.(*tls.Conn); ok {
		return secured.NetConn()
	}
	return conn
}

func explainTLS(err error) error {
	if _, plain := errors.AsType[tls.RecordHeaderError](err); plain {
		return errors.New("this side speaks TLS and the peer does not: set both alike")
	}
	if errors.Is(err, io.EOF) {
		err = errDisconnected
	}
	return fmt.Errorf("TLS handshake: %w", err)
}
