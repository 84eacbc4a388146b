package hl7

import (
	"cmp"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"time"
)

// A condition is an error code of table 0357.
type condition struct{ code, meaning string }

var (
	segmentSequence       = condition{"100", "Segment sequence error"}
	fieldMissing          = condition{"101", "Required field missing"}
	dataType              = condition{"102", "Data type error"}
	tableValue            = condition{"103", "Table value not found"}
	unsupportedType       = condition{"200", "Unsupported message type"}
	unsupportedEvent      = condition{"201", "Unsupported event code"}
	unsupportedProcessing = condition{"202", "Unsupported processing id"}
	unsupportedVersion    = condition{"203", "Unsupported version id"}
	unknownKey            = condition{"204", "Unknown key identifier"}
	internalError         = condition{"207", "Application internal error"}
)

// Fault is why we do not accept a message. Its text holds nothing of the message, so it may be logged.
type Fault struct {
	code string // AE or AR
	condition
	text string
}

func (f *Fault) Error() string { return f.text }

// fail is for a fault in a message's content, and reject for a message that is not looked into.
func fail(c condition, text string) error   { return &Fault{"AE", c, text} }
func reject(c condition, text string) error { return &Fault{"AR", c, text} }

// controlIDSize is the most that MSH-10 may hold.
const controlIDSize = 20

// acknowledge answers a message in original mode (HL7 v2.5.1 section 2.9.2). The text of an error that is no *Fault is
// not passed on.
func acknowledge(m *Message, err error, us Party) []byte {
	var b builder
	header := m.segment("MSH")
	designator := func(v value) string {
		return components(v.component(1).text(), v.component(2).text(), v.component(3).text())
	}
	b.header(fields{
		3: Escape(us.Application), 4: Escape(us.Facility), 5: designator(header.at(3)), 6: designator(header.at(4)),
		9: components("ACK", header.at(9).component(2).text(), "ACK"), 10: rand.Text()[:controlIDSize],
	}, time.Now(), "")
	id := Escape(header.at(10).whole())
	if err == nil {
		b.add("MSA", fields{1: "AA", 2: id})
		return []byte(b.String())
	}
	fault, ok := errors.AsType[*Fault](err)
	if !ok {
		fault = &Fault{"AR", internalError, "the node could not store the message; send it again later"}
	}
	b.add("MSA", fields{1: fault.code, 2: id, 3: Escape(fault.text)})
	b.add("ERR", fields{3: components(fault.condition.code, fault.meaning, "HL70357"), 4: "E", 8: Escape(fault.text)})
	return []byte(b.String())
}

// Refusal is a peer's negative acknowledgement.
type Refusal struct {
	Code string // AE, AR, CE or CR
	Text string // the peer's own words, which may name the patient
}

func (r *Refusal) Error() string {
	meaning := "an error"
	if strings.HasSuffix(r.Code, "R") {
		meaning = "rejected"
	}
	return strings.TrimSuffix("it answered "+r.Code+" ("+meaning+"): "+r.Text, ": ")
}

var errOtherMessage = errors.New("it acknowledged another message, and not this one")

// outcome reads a message as the acknowledgement of the one with a control ID.
func (m *Message) outcome(controlID string) error {
	answer := m.segment("MSA")
	code, id := strings.ToUpper(answer.at(1).text()), answer.at(2).whole()
	refused := slices.Contains([]string{"AE", "AR", "CE", "CR"}, code)
	switch {
	case !refused && code != "AA" && code != "CA":
		return errors.New("its answer is no acknowledgement")
	case refused && (id == controlID || id == ""): // A peer that cannot read a message cannot name it.
		return &Refusal{code, m.complaint()}
	case id != controlID:
		return errOtherMessage
	}
	return nil
}

// complaint joins the texts of a negative acknowledgement, wherever a version of HL7 puts them.
func (m *Message) complaint() string {
	const mostTexts, mostCharacters = 8, 500
	var texts []string
	add := func(text string) {
		if text = strings.Join(strings.Fields(text), " "); text != "" && len(texts) < mostTexts &&
			!slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	add(m.segment("MSA").at(3).whole())
	for _, s := range m.segments {
		if s.name() == "ERR" {
			add(s.at(8).whole())
			add(s.at(7).whole())
			add(cmp.Or(s.at(3).component(2).text(), s.at(1).component(4).subcomponent(2).whole(), s.at(3).text()))
		}
	}
	text := []rune(strings.Join(texts, "; "))
	return string(text[:min(len(text), mostCharacters)])
}
