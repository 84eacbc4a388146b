package review

import "dentinel/pipeline/evidence"

// checkDetails refuses details that a finding cannot have.
func checkDetails(f evidence.Finding) error {
	switch {
	case len(f.Details) == 0:
		return nil
	case f.Label != evidence.Impacted || !f.Tooth.ThirdMolar():
		return invalid("only an impacted third molar has details; leave them out")
	case len(f.KnownDetails()) != len(f.Details):
		return invalid("a detail or its value is unknown; spell them as evidence.json does, such as %s: %s",
			evidence.Direction, evidence.Horizontal)
	case f.Tooth.Upper() && len(withoutCanal(f.Details)) != len(f.Details):
		return invalid("an upper tooth has no mandibular canal beside it; give only its direction")
	}
	return nil
}

// details returns those of an entry that still hold at its present position.
func (e *entry) details() map[string]string {
	switch {
	case !e.position.ThirdMolar():
		return nil
	case len(e.described) > 0 && e.position.Upper():
		return withoutCanal(e.described)
	case len(e.described) > 0:
		return e.described
	case e.bare:
		return nil
	case e.position != e.Position() && !e.byTheSameCanal():
		return withoutCanal(e.Details)
	}
	return e.Details
}

func withoutCanal(details map[string]string) map[string]string {
	return except(except(details, evidence.CanalSide), evidence.CanalWall)
}
