package erasure

import (
	"context"
	"slices"

	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
)

// searchFormer finds the patient's scans that were deleted or have expired, of which the audit log keeps only hashed
// details. Hashes compare as the details would, so the same rules tell people apart.
func (p *Patients) searchFormer(ctx context.Context, s *search, who Who, own map[string]bool) error {
	hasher, err := p.node.Node.Index.Hasher(ctx)
	if err != nil {
		return err
	}
	asPatient := func(i identity.Identity) admin.Patient {
		return admin.Patient{Name: i.Name, ID: i.ID, Issuer: i.Issuer, BirthDate: i.BirthDate}
	}
	hash := func(name, id, issuer, born string) admin.Patient {
		return asPatient(hasher.Identity(identity.Identity{Name: name, ID: id, Issuer: issuer, BirthDate: born}))
	}
	for _, known := range s.Patients {
		s.hashed = append(s.hashed, hash(known.Name, known.ID, known.Issuer, known.BirthDate))
	}
	wanted := hash(who.Name, who.PatientID, who.Issuer, who.BirthDate)
	if who.Name != "" && wanted.Name == "" { // A name without words equals none.
		return nil
	}
	who = Who{wanted.ID, wanted.Name, wanted.Issuer, wanted.BirthDate}
	former, err := p.node.Node.Index.FormerPatients(ctx)
	for _, f := range former {
		if patient := asPatient(f.Identity); who.matches(patient) && !own[f.ScanID] {
			s.hashed, s.FormerScans = append(s.hashed, patient), append(s.FormerScans, f.ScanID)
		}
	}
	slices.Sort(s.FormerScans)
	s.FormerScans = slices.Compact(s.FormerScans)
	return err
}
