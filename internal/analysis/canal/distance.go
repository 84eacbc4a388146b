package canal

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// Approach is where something comes nearest to the seen stretches of a canal.
type Approach struct {
	Distance float64 // infinite if there are none
	From     r3.Vec
	Wall     r3.Vec // equal to From, if that lies inside the canal
	// Unseen is the least distance to a stretch that was not seen, or to an end beyond which the canal goes on.
	Unseen float64
}

// Nearest finds the closest approach of some points to the canal's wall.
func (c *Canal) Nearest(points ...r3.Vec) Approach {
	return c.NearestWhere(func(r3.Vec) bool { return true }, points...)
}

// NearestWhere is Nearest for the part of the canal whose centres pass a test.
func (c *Canal) NearestWhere(counts func(center r3.Vec) bool, points ...r3.Vec) Approach {
	nearest := Approach{Distance: math.Inf(1), Unseen: math.Inf(1)}
	for i, to := range c.Sections[1:] {
		from := c.Sections[i]
		if !counts(from.Center) && !counts(to.Center) {
			continue
		}
		span, seen := r3.Sub(to.Center, from.Center), from.Seen && to.Seen
		goesOn := i == 0 && !c.Mental || i == len(c.Sections)-2 && !c.Mandibular
		for _, p := range points {
			part := min(max(r3.Dot(r3.Sub(p, from.Center), span)/r3.Norm2(span), 0), 1)
			center, radius := geom.Along(from.Center, span, part), from.Radius+part*(to.Radius-from.Radius)
			apart := geom.Distance(p, center)
			distance := max(apart-radius, 0)
			if seen && distance < nearest.Distance {
				nearest.Distance, nearest.From = distance, p
				nearest.Wall = geom.Along(center, r3.Sub(p, center), min(radius/apart, 1))
			}
			if !seen || goesOn {
				nearest.Unseen = min(nearest.Unseen, distance)
			}
		}
	}
	return nearest
}
