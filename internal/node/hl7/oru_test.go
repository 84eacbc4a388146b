package hl7

import (
	"encoding/base64"
	"errors"
	"strings"
	"testing"
	"time"

	"dentinel/internal/identity"
	"dentinel/internal/testkit/must"
	"dentinel/internal/testkit/peertest"
)

var signedAt = time.Date(2026, 3, 9, 14, 5, 6, 0, time.FixedZone("", 3600))

func example() Result {
	return Result{
		Key: "1.2.3", Queued: signedAt.Add(time.Second), StudyUID: "1.9", SeriesUID: "1.9.1", StudyTime: "20260309120000",
		Patient: identity.Identity{
			Name: "Müller^Anna^Lena^Dr^Jr=ミュラー", ID: "P1", BirthDate: "19710309", Sex: "F", Accession: "A7",
		},
		Order: Order{"PL1", "FI2", "RP3"}, Referrer: "Roe^Ray", Job: "0123456789abcdef", Status: Final, Issued: signedAt,
		Signer: "Dr Ada Okafor", Text: "Title\n\nTooth 36 is missing.\n",
	}
}

func send(t *testing.T, to Remote, r Result) error {
	conn := must.Get(to.Dial(t.Context()))
	defer func() { _ = conn.Close() }()
	return conn.Send(t.Context(), r)
}

func TestAResultReachesARIS(t *testing.T) {
	t.Parallel()
	certificates := peertest.NewCertificates(t)
	ris := peertest.StartRIS(t, "", certificates)
	remote := Remote{ris.Address, certificates.Config(), 0, Envelope{
		From: Party{"DENTINEL", "HARBOUR"}, To: Party{"RIS", "NORTH"}, Issuer: "HOSP",
	}}
	received := func(t *testing.T, to Remote, r Result) peertest.HL7 {
		must.Succeed(t, send(t, to, r))
		return ris.Messages()[len(ris.Messages())-1]
	}

	t.Run("with each field in its place", func(t *testing.T) {
		r := example()
		r.PDF = []byte("%PDF-1.7" + strings.Repeat("\xff\x00", 300))
		received(t, remote, r).Want(t, "segments", "MSH PID PV1 ORC OBR OBX OBX OBX OBX",
			"MSH-3", "DENTINEL", "MSH-4", "HARBOUR", "MSH-5", "RIS", "MSH-6", "NORTH", "MSH-7", "20260309140507+0100",
			"MSH-9.3", "ORU_R01", "MSH-12", "2.5.1", "MSH-18", "UNICODE UTF-8",
			"PID-3", "P1", "PID-3.4", "HOSP", "PID-5", "Müller", "PID-5.2", "Anna", "PID-5.3", "Lena", "PID-5.4", "Jr",
			"PID-5.5", "Dr", "PID-7", "19710309", "PID-8", "F", "ORC-2", "PL1", "ORC-3", "FI2", "OBR-2", "PL1", "OBR-3", "FI2",
			"OBR-7", "20260309120000", "OBR-16.2", "Roe", "OBR-18", "A7", "OBR-19", "RP3", "OBR-22", "20260309140506+0100",
			"OBR-25", "F", "OBR-32.1.2", "Dr Ada Okafor", "OBX1-5", "1.9", "OBX2-5", "1.9.1",
			"OBX3-5", "Title\n\nTooth 36 is missing.", "OBX3-11", "F", "OBX4-5.3", "PDF",
			"OBX4-5.5", base64.StdEncoding.EncodeToString(r.PDF))
		received(t, remote, Result{Patient: identity.Identity{ID: "1"}, StudyUID: "1", Status: Preliminary}).
			Want(t, "OBR-25", "P", "OBR-32.1.2", "")
	})

	t.Run("and text stays text", func(t *testing.T) {
		const awkward = "a|b~c\\d&e\\.br\\\rOBR|1\n\x0b\x1c"
		r := example()
		r.Patient.Name, r.Patient.ID, r.Patient.Accession, r.Signer = awkward+`^""`, "1^2&3", "A|7", "O^K&co"
		r.Text = "| 36 | 12.0 mm |\r\nR^L ~ 1\\2 & \\F\\\rMSH|^~\\&\n\x1c\tend"
		received(t, remote, r).Want(t, "segments", "MSH PID PV1 ORC OBR OBX OBX OBX", "PID-5", awkward, "PID-5.2", `""`,
			"PID-3", "1^2&3", "OBR-18", "A|7", "OBR-25", "F", "OBR-32.1.2", "O^K&co", "OBX3-11", "F",
			"OBX3-5", "| 36 | 12.0 mm |\nR^L ~ 1\\2 & \\F\\\nMSH|^~\\&\n\x1c\tend")
	})

	t.Run("in ISO 8859-1 too", func(t *testing.T) {
		r, latin := example(), remote
		latin.Charset, r.Patient.Name, r.Text = Latin1, "Mu\u0308ller^Łucja Ś", "≥ 3 mm – 12° ≠ 歯"
		received(t, latin, r).Want(t, "MSH-18", "8859/1", "PID-5", "Müller", "PID-5.2", "Lucja S",
			"OBX3-5", ">= 3 mm - 12° <U+2260> <U+6B6F>")
		if r.Patient.ID = "Ś1"; r.Check(Latin1) == nil || r.Check("") != nil || (Result{}).Check("") == nil {
			t.Error("an ID that would change or is missing is not refused, or a sound one is")
		}
	})

	t.Run("only with its own acknowledgement", func(t *testing.T) {
		for answer, want := range map[string]string{
			`AE No order A\F\7`: "it answered AE (an error): No order A|7; 207", "AR": "it answered AR (rejected)",
			"other": "acknowledged another message", "none": "hung up without an acknowledgement",
		} {
			ris.Answer(answer)
			err := send(t, remote, example())
			if _, refused := errors.AsType[*Refusal](err); err == nil || !strings.HasSuffix(err.Error(), want) &&
				(refused || !strings.Contains(err.Error(), want)) || refused != strings.HasPrefix(answer, "A") {
				t.Errorf("the answer %q gives %v", answer, err)
			}
		}
	})

	t.Run("and a probe notices a missing certificate", func(t *testing.T) {
		before, stranger := len(ris.Messages()), remote
		stranger.TLS = certificates.Config()
		stranger.TLS.Certificates = nil
		must.Succeed(t, remote.Probe(t.Context()))
		peertest.Eventually(t, "a refusal", func() bool { return stranger.Probe(t.Context()) != nil })
		if len(ris.Messages()) != before {
			t.Error("a probe sent a message")
		}
	})
}

func TestAControlIDLastsForAsLongAsItsMessageIsOwed(t *testing.T) {
	r, resent, other := example(), example(), example()
	resent.Queued, other.Key = r.Queued.Add(time.Millisecond), "1.2.4"
	if id := r.controlID(); len(id) != 20 || id != example().controlID() || id == resent.controlID() ||
		id == other.controlID() {
		t.Error(id, resent.controlID(), other.controlID())
	}
}
