package peertest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// packaged returns a path from the root below which a program's Debian package is installed or unpacked.
func packaged(t testing.TB, program, pattern string) string {
	t.Helper()
	pattern = filepath.Join(program, "..", "..", "..", pattern)
	paths, _ := filepath.Glob(pattern) // The patterns are sound.
	if len(paths) == 0 {
		Missing(t, pattern, "the Debian package that has it")
	}
	return paths[0]
}

// Rsyslog is a syslog server that takes only TLS, from clients with a certificate of its authority.
type Rsyslog struct {
	*Process
	file string
}

// StartRsyslog starts rsyslog at an address.
func StartRsyslog(t testing.TB, address string, c *Certificates) *Rsyslog {
	t.Helper()
	path, dir := Tool(t, "rsyslogd", "rsyslog, with rsyslog-gnutls"), t.TempDir()
	modules := filepath.Dir(packaged(t, path, "usr/lib/*/rsyslog/lmnsd_gtls.so"))
	file := filepath.Join(dir, "messages")
	settings := writeFile(t, filepath.Join(dir, "rsyslog.conf"), fmt.Appendf(nil, `
global(workDirectory=%q maxMessageSize="32k" defaultNetstreamDriver="gtls" defaultNetstreamDriverCAFile=%q
  defaultNetstreamDriverCertFile=%q defaultNetstreamDriverKeyFile=%q)
module(load="imtcp" streamDriver.mode="1" streamDriver.authMode="x509/certvalid")
input(type="imtcp" address="127.0.0.1" port=%q ruleset="audit")
template(name="parsed" type="string" string="%%pri-text%% %%app-name%% %%msgid%% %%msg%%\n")
ruleset(name="audit") { action(type="omfile" file=%q template="parsed") }
`, dir, c.CAFile, c.CertFile, c.KeyFile, Port(address), file))
	return &Rsyslog{Start(t, address, path, "-n", "-M", modules, "-f", settings, "-i", filepath.Join(dir, "pid")), file}
}

// Messages returns those that have come, each as its priority, program, message ID and text, with spaces between.
func (r *Rsyslog) Messages() []string {
	text, _ := os.ReadFile(r.file) // There is none before the first message.
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1]
}
