// Package adt brings the hospital's changes to patients into the reports. A message is acknowledged once it is stored
// as an update of each scan that it concerns, and each update is applied as soon as its scan has a report.
package adt

import (
	"cmp"
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"

	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/admin/review"
	"dentinel/internal/node/hl7"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/spool"
)

// actor stands for the feed in the audit log. No account can have its name.
const actor = "ADT feed"

// Feed is safe for concurrent use.
type Feed struct {
	node    *admin.API
	reviews *review.Service
	kicked  chan struct{}
	// mu keeps a message from updating a scan whose report is just moving to another.
	mu sync.Mutex
}

// New returns the feed of a node.
func New(node *admin.API, reviews *review.Service) *Feed {
	return &Feed{node: node, reviews: reviews, kicked: make(chan struct{}, 1)}
}

// Handle stores what a message changes. Nothing is kept of a patient of whom the node has no scan.
func (f *Feed) Handle(ctx context.Context, m *hl7.Message, from netip.Addr) error {
	said, err := m.Updates()
	if err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	node, changed := f.node.Node, map[string]lifecycle.Update{}
	for _, change := range said {
		scans, err := f.scansWithID(ctx, change.Prior.ID)
		if err != nil {
			return err
		}
		maps.Copy(scans, changed) // One message may merge a patient twice over.
		for id, u := range scans {
			if now := apply(change, u.Patient, node.Settings().HL7.Issuer); now.Changes(u.Patient) {
				u.Patient, u.Address = now, from.String()
				changed[id] = u
			}
		}
	}
	node.Log.Debug("ADT message accepted", "address", from, "event", m.Event(), "scans", len(changed))
	if len(changed) == 0 {
		return nil
	}
	if err := node.Index.SaveUpdates(ctx, slices.Collect(maps.Values(changed))...); err != nil {
		return err
	}
	defer f.Kick()
	var entries []admin.Entry
	for id := range changed {
		entries = append(entries, admin.Entry{Action: audit.UpdatePatient, Scan: id, Detail: "by an " + m.Event()})
	}
	_ = f.node.Audit.Record(ctx, admin.Actor{Name: actor, Address: from.String()}, entries...) // It logs a failure.
	return nil
}

// scansWithID returns the scans that have or had a patient ID, each with its patient as earlier messages left that.
func (f *Feed) scansWithID(ctx context.Context, id string) (map[string]lifecycle.Update, error) {
	node, scans := f.node.Node, map[string]lifecycle.Update{}
	add := func(scanID string, patient identity.Identity) {
		patient.Accession = ""
		scans[scanID] = lifecycle.Update{ScanID: scanID, Patient: patient}
	}
	// A series leaves the spool's list only after it has entered the index, so in this order none is missed.
	for _, p := range node.Spool.Active() {
		patient := identity.Of(spool.Header(node.Dir, p.Sample, node.Settings().Scanner(p.Sender).CharacterSet))
		if patient.ID == id {
			add(p.ID, patient)
		}
	}
	jobs, err := node.Index.JobsWithID(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if delete(scans, job.ScanID); !job.Misfiled() {
			add(job.ScanID, job.Identity())
		}
	}
	earlier, err := node.Index.UpdatesTo(ctx, id, slices.Collect(maps.Keys(scans)))
	for _, u := range earlier {
		scans[u.ScanID] = u
	}
	return scans, err
}

// apply returns a patient's details after a change, which leaves another patient's as they are. The site's issuer
// stands in for one that is missing on either side.
func apply(change hl7.Update, patient identity.Identity, siteIssuer string) identity.Identity {
	ours, theirs := cmp.Or(patient.Issuer, siteIssuer), cmp.Or(change.Prior.Authority, siteIssuer)
	sameIssuer := ours == theirs
	if ours == "" || theirs == "" {
		sameIssuer = change.Prior.First
	}
	if patient.ID != change.Prior.ID || !sameIssuer {
		return patient
	}
	if patient.ID = change.Now.ID; cmp.Or(change.Now.Authority, theirs) != theirs {
		patient.Issuer = change.Now.Authority
	}
	for field, value := range map[*string]*string{
		&patient.Name: change.Name, &patient.BirthDate: change.BirthDate, &patient.Sex: change.Sex,
	} {
		*field = *cmp.Or(value, field)
	}
	return patient
}
