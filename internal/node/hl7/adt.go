package hl7

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"dentinel/internal/identity"
)

// Identifier is a patient's ID, of the data type CX.
type Identifier struct {
	ID, Authority string
	// First is set for the first of a list, which is the only one that can be meant where no authority is known.
	First bool
	kind  string // of table 0203
}

// Update says what holds from now on of the patient with an ID.
type Update struct {
	Prior, Now Identifier // the same, unless it is a merge
	// These are in DICOM's form, and nil where the message leaves them as they are.
	Name, BirthDate, Sex *string
}

// Updates reads an ADT^A08 or ADT^A40. It returns an update for each ID that the message names. The error is a *Fault.
func (m *Message) Updates() (updates []Update, err error) {
	if err := cmp.Or(m.checkHeader(), m.checkCharset()); err != nil {
		return nil, err
	}
	merging := m.Event() == "A40"
	var patients, merges []segment
	for _, s := range m.segments[1:] {
		switch name := s.name(); {
		case name == "MSH":
			return nil, fail(segmentSequence, "the message has a second MSH segment; send each message by itself")
		case name == "PID":
			patients = append(patients, s)
		case name == "MRG" && merging:
			if merges = append(merges, s); len(merges) != len(patients) {
				return nil, errUnpaired
			}
		}
	}
	switch {
	case patients == nil:
		return nil, fail(segmentSequence, "the message has no PID segment")
	case merging && len(merges) != len(patients):
		return nil, errUnpaired
	case !merging && len(patients) > 1, len(patients) > mostIDs:
		return nil, fail(segmentSequence, "the message has too many PID segments")
	}
	for i, pid := range patients {
		own, err := readPatient(pid)
		if err == nil && merging {
			own, err = withMerge(own, merges[i])
		}
		if err != nil {
			return nil, err
		}
		updates = append(updates, own...)
	}
	return updates, nil
}

var errUnpaired = fail(segmentSequence, "in an A40, each PID segment needs one MRG segment after it")

// mostIDs bounds the patients of a message and the IDs of a patient, since each costs a search.
const mostIDs = 32

// Event is the message's trigger event, such as A08.
func (m *Message) Event() string {
	return cmp.Or(m.segment("MSH").at(9).component(2).text(), m.segment("EVN").at(1).text())
}

func (m *Message) checkHeader() error {
	switch header := m.segment("MSH"); {
	case header.at(9).text() != "ADT":
		return reject(unsupportedType, "MSH-9 is not ADT; only ADT A08 and A40 are accepted")
	case m.Event() != "A08" && m.Event() != "A40":
		return reject(unsupportedEvent, "only the ADT events A08 and A40 are accepted")
	case header.at(10).whole() == "":
		return reject(fieldMissing, "MSH-10 has no control ID")
	case header.at(11).text() != "P":
		return reject(unsupportedProcessing, "MSH-11 is not P; a message for training or debugging changes no patient")
	case !strings.HasPrefix(header.at(12).text(), "2."):
		return reject(unsupportedVersion, "MSH-12 is no version of HL7 v2")
	}
	return nil
}

// identifiers leaves out the numbers of accounts and visits, which may equal another patient's ID.
func identifiers(field value, name string) (all []Identifier, err error) {
	for _, cx := range field.repetitions() {
		authority := cx.component(4)
		id := Identifier{
			ID: cx.text(), Authority: cmp.Or(authority.text(), authority.subcomponent(2).whole()), First: all == nil,
			kind: cx.component(5).text(),
		}
		if id.ID == "" || id.kind == "AN" || id.kind == "VN" {
			continue
		}
		if err := (identity.Identity{ID: id.ID, Issuer: id.Authority}).Check(identity.Identity{}); err != nil {
			return nil, fail(dataType, name+": "+err.Error())
		}
		if all = append(all, id); len(all) > mostIDs {
			return nil, fail(dataType, name+" has too many IDs")
		}
	}
	if all == nil {
		return nil, fail(fieldMissing, name+" has no patient ID")
	}
	return all, nil
}

// readPatient returns an update for each of the patient's IDs.
func readPatient(pid segment) (updates []Update, err error) {
	var u Update
	if name := dicomName(pid.at(5)); name != "" {
		if err := (identity.Identity{ID: "1", Name: name}).Check(identity.Identity{}); err != nil {
			return nil, fail(dataType, "PID-5: "+err.Error())
		}
		u.Name = &name
	}
	if u.BirthDate, err = readDate(pid.at(7)); err != nil {
		return nil, err
	}
	if sex, known := map[string]string{"F": "F", "M": "M", "O": "O", "A": "O"}[pid.at(8).text()]; known ||
		pid.at(8).isNull() {
		u.Sex = &sex
	}
	ids, err := identifiers(pid.at(3), "PID-3")
	for _, id := range ids {
		u.Prior, u.Now = id, id
		updates = append(updates, u)
	}
	return updates, err
}

// readDate returns nil for a year or a month alone, which DICOM cannot hold.
func readDate(field value) (*string, error) {
	const layout = "20060102"
	date := field.text()
	if date = date[:min(len(date), len(layout))]; date == "" && !field.isNull() {
		return nil, nil
	}
	if _, err := time.Parse(layout[:len(date)], date); err != nil || !slices.Contains([]int{0, 4, 6, 8}, len(date)) {
		return nil, fail(dataType, "PID-7 is no date; write it as 19801231")
	}
	if date != "" && len(date) < len(layout) {
		return nil, nil
	}
	return &date, nil
}

// withMerge adds to the updates of the patient who stays one for each ID that is merged. That goes to the ID of the
// same authority and type, or if each side has only one, to that.
func withMerge(survivor []Update, mrg segment) ([]Update, error) {
	priors, err := identifiers(mrg.at(1), "MRG-1")
	if err != nil {
		return nil, err
	}
	var merged []Update
	for _, prior := range priors {
		fitting := slices.DeleteFunc(slices.Clone(survivor), func(u Update) bool {
			return u.Now.Authority != prior.Authority || u.Now.kind != prior.kind && u.Now.kind != "" && prior.kind != ""
		})
		if len(survivor) == 1 && len(priors) == 1 {
			fitting = survivor
		}
		if len(fitting) > 0 {
			u := fitting[0]
			u.Prior = prior
			merged = append(merged, u)
		}
	}
	if merged == nil {
		return nil, fail(unknownKey, "no ID in PID-3 has the authority and the type of one in MRG-1")
	}
	return append(merged, survivor...), nil
}
