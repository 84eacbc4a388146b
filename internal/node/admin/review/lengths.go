package review

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/findings"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// Lengths lists the measurements of a finding that a reporter can take.
func Lengths(f evidence.Finding) []string {
	return slices.DeleteFunc(evidence.Measurements(), func(name string) bool {
		switch m := evidence.Measurement(name); {
		case name == evidence.ClearanceMM:
			return f.Label != evidence.Impacted || !f.Tooth.ThirdMolar() || f.Tooth.Upper()
		case m.ForPlanning(), name == evidence.BoneHeightMM: // Atrophy follows the height of its gap.
			return f.Label != evidence.Missing || f.Tooth == 0
		case name == evidence.DistanceMM && f.Tooth.Upper():
			return true
		default:
			return m.Unit() != "mm" || !slices.Contains(m.Of, f.Label)
		}
	})
}

func checkLine(line *evidence.Caliper) error {
	if line == nil || slices.ContainsFunc(slices.Concat(line[0][:], line[1][:]), func(mm float64) bool {
		return !(math.Abs(mm) < 1e4)
	}) {
		return invalid("that edit needs a line: two points of the patient, in millimetres")
	}
	return nil
}

func (c *correction) measure(s *step) error {
	e, err := c.find(s.Finding)
	if err := cmp.Or(err, checkLine(s.Line)); err != nil {
		return err
	}
	const farthest = 20 // millimetres
	item := c.item(e)
	place := cmp.Or(item.At, c.teeth()[item.Position()].Center)
	switch {
	case !slices.Contains(Lengths(item.Finding), s.Measurement):
		return invalid("%q has no length %.40q; it can have %v", item.Label.Name(), s.Measurement, Lengths(item.Finding))
	case place != nil && geom.Nearest([]r3.Vec{vector(s.Line[0]), vector(s.Line[1])}, vector(*place)) > farthest:
		return invalid("that line is over %d mm from the finding; check which finding is selected", farthest)
	}
	c.follow(s, follow{Finding: e.ID, Name: s.Measurement, Remeasured: findings.Measured(*s.Line)})
	return nil
}

// A follow is a new length: of a finding, or else from a tooth to its canal.
type follow struct {
	Finding string       `json:"finding,omitempty"`
	Name    string       `json:"name,omitempty"`
	Tooth   evidence.FDI `json:"tooth,omitempty"`
	// Grid is the spacing of the map that the length rests on, if it does on one.
	Grid float64 `json:"grid,omitempty"`
	findings.Remeasured
}

// follow sets a length, and changes what was concluded from it.
func (c *correction) follow(s *step, f follow) {
	e, _ := c.find(f.Finding)
	switch {
	case e == nil && f.Tooth != 0:
		c.setNearness(s, f.Tooth, f)
	case e == nil:
	case e.position.Valid() && (nearCanal(e.Label) || f.Name == evidence.ClearanceMM):
		c.setNearness(s, e.position, f)
	default:
		for _, other := range c.entries {
			if other == e || other.Repeats(e.Finding) || e.Repeats(other.Finding) {
				c.setLength(other, f.Name, &f)
			}
		}
		if e.Label == evidence.LesionCloseToCanal && f.Withheld == "" {
			e.outdated = map[bool]string{false: notClose}[f.Close]
		} else if f.Name == evidence.BoneHeightMM {
			c.followAtrophy(s, e.position)
		}
	}
}

const notClose = "as it is now measured, it is not close to the canal"

// setLength with nil removes one. What the entry no longer showed at its position is then gone for good.
func (c *correction) setLength(e *entry, name string, f *follow) {
	shown := c.item(e)
	e.At, e.Measurements = shown.At, except(shown.Measurements, name)
	e.Calipers, e.Withheld = except(shown.Calipers, name), except(shown.Withheld, name)
	e.Source, e.Confidence, e.measuredAs = evidence.Reporter, 0, c.placeOf(e)
	switch {
	case f == nil:
	case f.Withheld != "":
		e.Withheld = with(e.Withheld, name, f.Withheld)
	default:
		e.At = cmp.Or(e.At, &f.Caliper[0])
		e.Measurements, e.Calipers = with(e.Measurements, name, f.Millimetres()), with(e.Calipers, name, f.Caliper)
		if f.Grid > e.Measurements[evidence.ResolutionMM] && !evidence.Measurement(name).ForPlanning() {
			e.Measurements[evidence.ResolutionMM] = f.Grid
		}
	}
}

func with[T any](values map[string]T, name string, value T) map[string]T {
	values = maps.Collect(maps.All(values))
	values[name] = value
	return values
}

// placeOf is an entry's position, with the model's number for that.
func (c *correction) placeOf(e *entry) *[2]evidence.FDI {
	return &[2]evidence.FDI{e.position, c.origins[e.position]}
}

// setNearness gives a tooth a new distance to its canal.
func (c *correction) setNearness(s *step, position evidence.FDI, f follow) {
	c.distances[position] = remeasuredTooth{c.origins[position], f.Remeasured}
	stated := false
	for _, e := range c.entries {
		switch {
		case e.position != position:
		case nearCanal(e.Label):
			// A tooth is not cleared by a distance that is withheld.
			c.setLength(e, evidence.DistanceMM, &f)
			if stated, e.outdated = true, ""; !f.Close && f.Withheld == "" {
				e.outdated = notClose
			} else if f.Close && e.verdict == Rejected {
				e.verdict = Undecided
			}
		case e.Label == evidence.Impacted && position.ThirdMolar():
			// Where the canal passes, and through what, was read off the old line.
			clearance := &f
			if e.Details = withoutCanal(e.Details); f.Close || f.Withheld != "" {
				clearance = nil
			}
			c.setLength(e, evidence.ClearanceMM, clearance)
		}
	}
	if f.Close && !stated {
		e := c.append(fmt.Sprint(c.idOf(s), "-", position),
			evidence.Finding{Label: evidence.ToothCloseToCanal, Tooth: position})
		c.setLength(e, evidence.DistanceMM, &f)
	}
}

// A remeasuredTooth has the model's number for the tooth, since its distance does not hold for another one.
type remeasuredTooth struct {
	origin evidence.FDI
	findings.Remeasured
}

// withDistances replaces what the model denied or left open about the nearness of each tooth that has a new distance.
func (c *correction) withDistances(record evidence.Record) evidence.Record {
	for _, position := range evidence.Positions() {
		d, ok := c.distances[position]
		if !ok || d.origin != c.origins[position] || c.states[position] != evidence.Present {
			continue
		}
		record.NotAssessed = slices.DeleteFunc(record.NotAssessed, func(u evidence.Unassessed) bool {
			return nearCanal(u.Label) && cmp.Or(u.Label.Tooth(), u.Tooth) == position
		})
		if d.Withheld == "" || slices.ContainsFunc(record.Findings, func(f evidence.Finding) bool {
			return nearCanal(f.Label) && f.Position() == position
		}) {
			continue
		}
		record.NotAssessed = append(record.NotAssessed,
			evidence.Unassessed{Label: evidence.ToothCloseToCanal, Tooth: position, Reason: d.Withheld})
		record.Negatives = slices.DeleteFunc(record.Negatives, func(n evidence.Negative) bool {
			return covers(n, evidence.Finding{Label: evidence.ToothCloseToCanal, Tooth: position})
		})
	}
	return record
}

// followAtrophy puts each kind of atrophy that a gap counts toward at the lowest ridge, if that is low enough.
func (c *correction) followAtrophy(s *step, changed evidence.FDI) {
	limits := findings.Atrophies(changed)
	for n, label := range slices.Sorted(maps.Keys(limits)) {
		var lowest *Item
		for _, e := range c.entries {
			gap := c.item(e)
			height, given := gap.Measurements[evidence.BoneHeightMM]
			if e.Label == evidence.Missing && gap.stands() && given && height < findings.Atrophies(e.position)[label] &&
				(lowest == nil || height < lowest.Measurements[evidence.BoneHeightMM]) {
				lowest = &gap
			}
		}
		i := slices.IndexFunc(c.entries, func(e *entry) bool { return e.Label == label })
		if i < 0 && lowest != nil {
			i = len(c.entries)
			c.append(fmt.Sprint(c.idOf(s), "-", n+1), evidence.Finding{Label: label}).At = lowest.At
		}
		// One that a reporter has added without a measurement is their own judgement.
		if i < 0 || c.entries[i].At == nil {
			continue
		}
		e := c.entries[i]
		if e.outdated = "no ridge is that low as they are now measured"; lowest != nil {
			e.outdated, e.At, e.Measurements = "", lowest.At, nil
			c.setLength(e, evidence.BoneHeightMM, &follow{
				Grid:       lowest.Measurements[evidence.ResolutionMM],
				Remeasured: findings.Measured(lowest.Calipers[evidence.BoneHeightMM]),
			})
			e.Measurements[evidence.BoneHeightMM] = lowest.Measurements[evidence.BoneHeightMM]
		}
	}
}

func vector(p evidence.Point) r3.Vec { return r3.Vec{X: p[0], Y: p[1], Z: p[2]} }
