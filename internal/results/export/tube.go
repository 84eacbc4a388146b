package export

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// tubes returns a closed tube around each stretch of a canal that was seen.
func tubes(line []evidence.CanalPoint) (m mesh) {
	var centres []r3.Vec
	var radii []float64
	for _, p := range append(slices.Clip(line), evidence.CanalPoint{}) {
		const leastStep = 0.05 // millimetres, below which two points give no direction
		at := r3.Vec{X: p.At[0], Y: p.At[1], Z: p.At[2]}
		if !p.Seen || p.Radius <= 0 {
			if len(centres) > 1 {
				m.tube(centres, radii)
			}
			centres, radii = nil, nil
		} else if centres == nil || geom.Distance(at, centres[len(centres)-1]) > leastStep {
			centres, radii = append(centres, at), append(radii, p.Radius)
		}
	}
	return m
}

func (m *mesh) tube(centres []r3.Vec, radii []float64) {
	const sides = 32
	var previous []int
	var across r3.Vec
	for i, centre := range centres {
		along := directionAt(centres, i)
		// Each ring starts where the one before did, so that the tube does not twist.
		for _, hint := range []r3.Vec{across, {Z: 1}, {X: 1}} {
			if across = geom.Along(hint, along, -r3.Dot(hint, along)); r3.Norm(across) > 0.1 {
				break
			}
		}
		across = r3.Unit(across)
		ring := make([]int, sides)
		for n := range ring {
			sin, cos := math.Sincos(2 * math.Pi * float64(n) / sides)
			ring[n] = m.add(geom.Along(geom.Along(centre, across, radii[i]*cos), r3.Cross(along, across), radii[i]*sin))
		}
		for n := range previous {
			next := (n + 1) % sides
			m.triangles = append(m.triangles,
				[3]int{previous[n], previous[next], ring[next]}, [3]int{previous[n], ring[next], ring[n]})
		}
		if previous = ring; i == 0 {
			back := slices.Clone(ring)
			slices.Reverse(back)
			m.fan(m.add(centre), back)
		}
	}
	m.fan(m.add(centres[len(centres)-1]), previous)
}

// directionAt looks as far along a line as a canal is wide, so that neighbouring rings do not cross at a bend.
func directionAt(line []r3.Vec, i int) r3.Vec {
	for reach := 2; reach > 0; reach-- {
		if chord := r3.Sub(line[min(i+reach, len(line)-1)], line[max(i-reach, 0)]); r3.Norm2(chord) > 0 {
			return r3.Unit(chord)
		}
	}
	return r3.Unit(r3.Sub(line[max(i, 1)], line[max(i, 1)-1]))
}
