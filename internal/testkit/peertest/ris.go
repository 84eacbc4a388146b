package peertest

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
)

//go:embed ris.py
var risScript string

// HL7 is a message as PyPI's hl7 reads it, without escapes. Its keys are such as "PID-5", "PID-5.2", "OBR-32.1.2" and
// "OBX3-5", and the first part of a field has no number. "segments" lists the names of those, "answer" is the RIS's,
// and "invalid" is what hl7apy has against it as HL7 v2.5.1.
type HL7 map[string]string

// Want fails the test unless the message is valid, and has some keys and values, which are given in turn.
func (m HL7) Want(t testing.TB, pairs ...string) {
	t.Helper()
	for pair := range slices.Chunk(append([]string{"invalid", ""}, pairs...), 2) {
		if m[pair[0]] != pair[1] {
			t.Errorf("%s is %.500q, want %.500q", pair[0], m[pair[0]], pair[1])
		}
	}
}

// RIS receives HL7 over MLLP. It accepts each message that names a study, until it is told otherwise.
type RIS struct {
	*Process
	Address string
	t       testing.TB
	dir     string
}

func risArgs(t testing.TB, mode, address, path string, c *Certificates) (python string, args []string) {
	args = []string{"-c", risScript, mode, Port(address), path}
	if c != nil {
		args = append(args, c.CAFile, c.CertFile, c.KeyFile)
	}
	return Python(t, "hl7", "hl7apy"), args
}

// StartRIS starts one at an address, or at a free one. With certificates it takes only TLS, from their holders.
func StartRIS(t testing.TB, address string, c *Certificates) *RIS {
	t.Helper()
	r := &RIS{Address: cmp.Or(address, FreeAddress(t)), t: t, dir: t.TempDir()}
	r.Answer("AA")
	python, args := risArgs(t, "serve", r.Address, r.dir, c)
	r.Process = Start(t, r.Address, python, args...)
	return r
}

// Answer sets what it says from now on: a code with any text after it, "other" to acknowledge another message, or
// "none" to hang up.
func (r *RIS) Answer(answer string) {
	if err := renameio.WriteFile(filepath.Join(r.dir, "answer"), []byte(answer), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

// Messages returns all that have come, whatever the answer was.
func (r *RIS) Messages() []HL7 {
	text, _ := os.ReadFile(filepath.Join(r.dir, "messages")) // There is none before the first message.
	return readHL7(r.t, string(text))
}

// Accepted waits until it has accepted so many messages, and returns all that it has accepted.
func (r *RIS) Accepted(count int) (accepted []HL7) {
	r.t.Helper()
	Eventually(r.t, fmt.Sprint(count, " messages in the RIS"), func() bool {
		accepted = slices.DeleteFunc(r.Messages(), func(m HL7) bool { return m["answer"] != "AA" })
		return len(accepted) >= count
	})
	return accepted
}

// SendHL7 sends messages over one connection, with TLS if there are certificates, and returns their answers.
func SendHL7(t testing.TB, address string, c *Certificates, messages ...string) []HL7 {
	t.Helper()
	file := writeFile(t, filepath.Join(t.TempDir(), "messages"), []byte(strings.Join(messages, "\x00")))
	python, args := risArgs(t, "send", address, file, c)
	return readHL7(t, Run(t, python, args...))
}

// readHL7 leaves out a line that is still being written.
func readHL7(t testing.TB, lines string) (messages []HL7) {
	t.Helper()
	for line := range strings.Lines(lines[:strings.LastIndexByte(lines, '\n')+1]) {
		var m HL7
		if err := json.Unmarshal([]byte(line), &m); err != nil {
			t.Fatalf("%v: %s", err, line)
		}
		messages = append(messages, m)
	}
	return messages
}
