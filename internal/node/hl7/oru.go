package hl7

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"time"

	"dentinel/internal/identity"
)

// Status is that of a result, with OBR-25 (table 0123) and OBX-11 (table 0085).
type Status struct{ order, observation string }

// The statuses. The last two take back what was sent before.
var (
	Preliminary  = Status{"P", "P"}
	Final        = Status{"F", "F"}
	Corrected    = Status{"C", "C"}
	Retracted    = Status{"X", "D"}
	WrongPatient = Status{"X", "W"}
)

// Result is a report on one scan, or its retraction.
type Result struct {
	// Key tells this message from every other, and Queued is when it became due. Both stay the same when it is tried
	// again, so that its bytes do too.
	Key    string
	Queued time.Time

	Patient identity.Identity
	Order
	StudyUID, SeriesUID string
	StudyTime           string // as YYYYMMDD, with as much of HHMMSS as is known
	Description         string
	Referrer            string // a DICOM name

	Job    string
	Status Status
	Issued time.Time
	Signer string
	Text   string
	PDF    []byte // nil for none
}

// Order holds the numbers that a worklist gave the scanner, beside the accession number.
type Order struct{ Placer, Filler, Procedure string }

// Party names one end of an exchange.
type Party struct{ Application, Facility string }

// Envelope is what the settings decide of a message.
type Envelope struct {
	From, To Party
	Charset  Charset
	Issuer   string // of a patient's ID that has none
}

// Check returns an error if a receiver could not tell from the message whose result it is. The error names no patient.
func (r Result) Check(c Charset) error {
	if r.Patient.ID == "" {
		return errors.New("the scan has no patient ID, which a RIS needs; correct its identity")
	}
	if !c.holds(r.Patient.ID + r.Patient.Issuer + r.Patient.Accession + r.Placer + r.Filler + r.Procedure) {
		return errors.New("the patient's ID or a number of the order cannot be written in ISO 8859-1; " +
			"set the destination's character_set to utf-8")
	}
	return nil
}

func (r Result) controlID() string {
	return fmt.Sprintf("%.*X", controlIDSize/2, sha256.Sum256(fmt.Append(nil, r.Key, " ", r.Queued.UnixMilli())))
}

// encode writes an ORU^R01, with the accession number and the study's UID where IHE's Results Distribution has them.
func (r Result) encode(e Envelope) []byte {
	var b builder
	b.header(fields{
		3: Escape(e.From.Application), 4: Escape(e.From.Facility), 5: Escape(e.To.Application), 6: Escape(e.To.Facility),
		9: "ORU^R01^ORU_R01", 10: r.controlID(),
	}, r.Queued, e.Charset)
	p := r.Patient
	b.add("PID", fields{
		1: "1", 3: components(p.ID, "", "", cmp.Or(p.Issuer, e.Issuer)),
		5: cmp.Or(components(nameParts(p.Name)...), "^^^^^^U"), // The field is required, and U is an unspecified name.
		7: Escape(p.BirthDate), 8: Escape(p.Sex),
	})
	b.add("PV1", fields{1: "1", 2: "U"})

	// A result must have one of the two numbers, and few scanners keep either.
	placer, filler := Escape(r.Placer), Escape(cmp.Or(r.Filler, p.Accession))
	b.add("ORC", fields{1: "RE", 2: placer, 3: filler})
	request := fields{
		1: "1", 2: placer, 3: filler, 4: components("CBCT", cmp.Or(r.Description, "Dental cone-beam CT"), "L"),
		7: Escape(r.StudyTime), 16: components(append([]string{""}, nameParts(r.Referrer)...)...),
		18: Escape(p.Accession), 19: Escape(r.Procedure), 21: Escape(r.Job), 22: timestamp(r.Issued), 24: "CT",
		25: r.Status.order, 32: join("&", []string{"", r.Signer}),
	}
	b.add("OBR", request)

	count := 0
	observe := func(kind, what, subID, value, status string) {
		count++
		b.add("OBX", fields{1: strconv.Itoa(count), 2: kind, 3: what, 4: subID, 5: value, 11: status})
	}
	const orderDetail, report = "O", "18748-4^Diagnostic imaging study^LN"
	observe("ST", "113014^DICOM Study^DCM", "", Escape(r.StudyUID), orderDetail)
	observe("ST", "112002^Series Instance UID^DCM", "", Escape(r.SeriesUID), orderDetail)
	observe("FT", report, "1", formatted(r.Text), r.Status.observation)
	if r.PDF != nil {
		observe("ED", report, "2", "^AP^PDF^Base64^"+base64.StdEncoding.EncodeToString(r.PDF), r.Status.observation)
	}
	return e.Charset.encode(b.String())
}
