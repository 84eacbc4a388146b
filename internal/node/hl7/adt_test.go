package hl7

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

const (
	a08 = "MSH|^~\\&|HIS|NORTH|||20260309||ADT^A08^ADT_A01|M1|P|2.5.1\rEVN|A08\rPID|1||P1^^^HOSP^MR||Roe^Ann||19710309|F\r"
	mrg = "MRG|P0^^^HOSP^MR\r"
)

func edited(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(a08) }

var a40 = edited("A08", "A40") + mrg

func describe(updates []Update) string {
	var lines []string
	for _, u := range updates {
		line := fmt.Sprintf("%s@%s>%s@%s", u.Prior.ID, u.Prior.Authority, u.Now.ID, u.Now.Authority)
		for _, value := range []*string{u.Name, u.BirthDate, u.Sex} {
			if line += " "; value == nil {
				line += "-"
			} else {
				line += "[" + *value + "]"
			}
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

const plain = "P1@HOSP>P1@HOSP [Roe^Ann] [19710309] [F]"

var readable = map[string]string{
	a08:                                   plain,
	"\uFEFF" + edited("\r", "\r\n"):       plain,
	edited("\r", "\n"):                    plain,
	edited("|", "#", "^", "*", "\\", "!"): plain,
	edited("^A08^ADT_A01", "", "2.5.1", "2.3", "19710309", "197103091200+0100"): plain,
	edited("Roe^Ann", "Doe^A^^^^^M~Roe^Ann^^^^^L", "P1^", "77^^^HOSP^AN~P1^"):   plain,
	edited("Roe^Ann", "", "19710309|F", "1971|U"):                               "P1@HOSP>P1@HOSP - - -",
	edited("19710309|F", `""|""`):                                               "P1@HOSP>P1@HOSP [Roe^Ann] [] []",
	edited("Roe^Ann", `R\T\o\S\e&x^A\F\n\XC3A9\^B^Jr^Dr`):                       "[R&o e^A|né^B^Dr^Jr]",
	edited("Roe", "M\xfcller", "2.5.1", "2.5.1||||||8859/1"):                    "[Müller^Ann]",
	edited("Roe", "\xa3ukasz", "2.5.1", "2.5.1||||||8859/2"):                    "[Łukasz^Ann]",
	a40: "P0@HOSP>P1@HOSP [Roe^Ann] [19710309] [F]; " + plain,
	strings.Replace(a40, "P1^", "9^^^NHS^NH~P1^", 1):        "P0@HOSP>P1@HOSP",
	strings.Replace(a40, "P0^^^HOSP", "P0^^^&1.2.3&ISO", 1): "P0@1.2.3>P1@HOSP",
	a40 + "PID|2||Q1\rMRG|Q0\r":                             "Q0@>Q1@ - - -",
}

func TestADTIsReadAsSendersWriteIt(t *testing.T) {
	for text, want := range readable {
		updates, err := must.Get(Parse([]byte(text), "")).Updates()
		if got := describe(updates); err != nil || !strings.Contains(got, want) || want == plain && got != want {
			t.Errorf("%q gives %s, %v; want %s", text, got, err, want)
		}
	}
	if got := describe(must.Get(must.Get(Parse([]byte(edited("Roe", "M\xfc")), Latin1)).Updates())); !strings.Contains(got,
		"Mü") {
		t.Errorf("the character set of the settings gives %s", got)
	}
}

// faulty lists messages with their answer: MSA-1, MSA-2, the error's code and a part of its text.
var faulty = [][5]string{
	{edited("ADT^A08", "ORM^O01"), "AR", "M1", "200", "MSH-9"},
	{edited("A08", "A47"), "AR", "M1", "201", "A08 and A40"},
	{edited("|P|", "|T|"), "AR", "M1", "202", "MSH-11"},
	{edited("2.5.1", "3"), "AR", "M1", "203", "MSH-12"},
	{edited("2.5.1", "2.5.1||||||BIG-5"), "AR", "M1", "103", "MSH-18"},
	{edited("Roe", "M\xfcller"), "AE", "M1", "102", "UTF-8"},
	{edited("PID", "PV1"), "AE", "M1", "100", "no PID"},
	{edited("P1^", "^"), "AE", "M1", "101", "PID-3"},
	{edited("19710309", "19710230"), "AE", "M1", "102", "PID-7"},
	{edited("Roe", `Roe\X0D\x`), "AE", "M1", "102", "PID-5"},
	{edited("Roe", strings.Repeat("Roe", 22)), "AE", "M1", "102", "64 characters"},
	{edited("A08", "A40"), "AE", "M1", "100", "MRG"},
	{a40 + mrg, "AE", "M1", "100", "MRG"},
	{a08 + a08, "AE", "M1", "100", "second MSH"},
	{strings.Replace(a40, "P1^^^HOSP", "P1^^^A~P2^^^B", 1), "AE", "M1", "204", "MRG-1"},
	{a08 + "NTE|" + strings.Repeat("x", MaxSize), "AR", "M1", "207", "1 MiB"},
	{edited("P1", "FULL"), "AR", "M1", "207", "could not store"},
	{edited("M1", ""), "AR", "", "101", "MSH-10"},
	{"MSH|^^\\&|HIS", "AR", "", "102", "delimiters"},
	{"PID|1||P1", "AR", "", "100", "MSH"},
}

func TestEachFaultGetsAClearAnswerAndTheConnectionGoesOn(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	var admitted atomic.Bool
	server := &Server{
		Us: Party{Application: "DENTINEL"}, Log: slog.New(slog.NewTextHandler(&log, nil)),
		Admits: func(context.Context, netip.Addr) bool { return admitted.Load() },
		Handle: func(_ context.Context, m *Message, _ netip.Addr) error {
			updates, err := m.Updates()
			if err == nil && updates[0].Now.ID == "FULL" {
				return errors.New("the disk is full")
			}
			return err
		},
	}
	listener, stopped := peertest.Listen(t), make(chan struct{})
	ctx, stop := context.WithCancel(t.Context())
	go func() {
		defer close(stopped)
		server.Serve(ctx, listener)
	}()
	raw := func(text string) string {
		conn := must.Get(net.Dial("tcp", listener.Addr().String()))
		defer func() { _ = conn.Close() }()
		_, _ = conn.Write([]byte(text))
		answer, _ := io.ReadAll(conn)
		return string(answer)
	}
	if answer := raw("\x0b" + a08 + "\x1c\r"); answer != "" {
		t.Errorf("a stranger got %q", answer)
	}
	admitted.Store(true)
	if answer := raw(a08); !strings.Contains(answer, "MSA|AR||the message does not begin with MLLP's start byte") {
		t.Errorf("a message without a frame got %q", answer)
	}

	var messages []string
	for _, f := range faulty {
		messages = append(messages, f[0])
	}
	answers := peertest.SendHL7(t, listener.Addr().String(), nil, append(messages, "MSH|cut off\x0b"+a08)...)
	for i, f := range faulty {
		if f[2] == "" { // The answer cannot have MSA-2, which the standard requires.
			delete(answers[i], "invalid")
		}
		if answers[i].Want(t, "MSA-1", f[1], "MSA-2", f[2], "ERR-3", f[3]); !strings.Contains(answers[i]["ERR-8"], f[4]) {
			t.Errorf("%.200q gets %q", f[0], answers[i]["ERR-8"])
		}
	}
	answers[len(faulty)].Want(t, "segments", "MSH MSA", "MSA-1", "AA", "MSA-2", "M1", "MSH-3", "DENTINEL", "MSH-5", "HIS",
		"MSH-6", "NORTH", "MSH-9.2", "A08")
	stop()
	if <-stopped; strings.Contains(log.String(), "Roe") || !strings.Contains(log.String(), "hl7.hosts") {
		t.Errorf("the log is\n%s", &log)
	}
}

// FuzzParse wants a well-formed answer to any bytes, and any text back as it was written.
func FuzzParse(f *testing.F) {
	for text := range readable {
		f.Add([]byte(text))
	}
	for _, fault := range faulty {
		f.Add([]byte(fault[0][:min(len(fault[0]), 500)]))
	}
	f.Add([]byte("MSH|^~\\&|||||||ACK|1|P|2.3\rMSA|AE|M1|No\rERR|PID^1^3^204&Unknown\r"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = readMessage(bufio.NewReaderSize(bytes.NewReader(data), 16), "")
		m, err := Parse(data, "")
		if err == nil {
			_ = m.outcome("M1")
			var updates []Update
			if updates, err = m.Updates(); err == nil && (updates == nil || !utf8.ValidString(describe(updates))) {
				t.Fatalf("accepted as %q", describe(updates))
			}
		}
		if _, isFault := errors.AsType[*Fault](err); err != nil && !isFault {
			t.Fatalf("%v is no Fault", err)
		}
		encoded := acknowledge(m, err, Party{})
		answer := must.Get(Parse(encoded, ""))
		_, refused := errors.AsType[*Refusal](answer.outcome(m.segment("MSH").at(10).whole()))
		if refused != (err != nil) || len(answer.segments) > 3 || bytes.ContainsAny(encoded, "\x0b\x1c\n") {
			t.Fatalf("after %v the answer is %q", err, encoded)
		}

		text := strings.ToValidUTF8(string(data), "?")
		back := must.Get(Parse([]byte("MSH|^~\\&\rNTE|"+Escape(text)), "")).segment("NTE").at(1).text()
		if back != strings.TrimSpace(text) {
			t.Fatalf("%q came back as %q", text, back)
		}
	})
}
