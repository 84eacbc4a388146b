package lifecycle

import (
	"slices"

	"dentinel/internal/identity"
)

// Update is what the hospital's patient administration has said of a scan's patient, until the reports have it.
type Update struct {
	ScanID  string
	Patient identity.Identity // without an accession number
	Address string            // of its sender
	Asked   bool              // an administrator has been asked to decide
}

// Doubts reports whether the update describes another person than a scan's identity does. The scan may then have come
// under an ID that was mistyped.
func (u Update) Doubts(was identity.Identity) bool {
	u.Patient.ID, u.Patient.Issuer = was.ID, was.Issuer
	return !was.SamePatient(u.Patient)
}

// UpdateStep is what to do next about an Update.
type UpdateStep string

// The steps.
const (
	Apply UpdateStep = "apply" // by correcting the identity
	Ask   UpdateStep = "ask"   // by offering the identity to an administrator
	Wait  UpdateStep = "wait"
	Drop  UpdateStep = "drop"
)

// Updated is the identity that the scan's reports have once an update is applied.
func (c Case) Updated(u Update) identity.Identity {
	u.Patient.Accession = c.last.Identity().Accession
	return u.Patient
}

// NextStep decides on an update of the case's scan. The target is the scan that belongs to the updated identity. No
// message settles a doubt that a person would have to: a correction would confirm the scan as its patient's.
func (c Case) NextStep(u Update, target string) UpdateStep {
	was, right, offer := c.last.Identity(), c.Updated(u), identity.Of(c.scan.Offer)
	changes := func(j *Job) bool { return right.Changes(j.Identity()) }
	switch {
	case c.last.Misfiled(), c.last.Header == nil, !changes(c.last) && !slices.ContainsFunc(c.reports(), changes),
		u.Asked && c.scan.Offer == nil:
		return Drop
	case c.CanCorrect() != nil, u.Asked && !right.Changes(offer),
		!u.Asked && c.scan.Offer != nil && offer.Corrects(right),
		slices.ContainsFunc(c.sides(c.scan.ID), func(s side) bool { return s.Open && s.rival != target }):
		return Wait
	case u.Doubts(was), c.canTakeOver(target) != nil:
		return Ask
	}
	return Apply
}

// Offer puts an identity before an administrator, as a copy with other details does.
func (c Case) Offer(offered identity.Identity) error {
	if err := c.CanCorrect(); err != nil {
		return err
	}
	c.scan.Offer = offered.Apply(c.last.Header)
	return nil
}
