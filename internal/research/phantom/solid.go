package phantom

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"
)

// A pose is a frame of orthonormal axes within another.
type pose struct {
	origin r3.Vec
	axes   [3]r3.Vec
}

var upright = pose{axes: [3]r3.Vec{{X: 1}, {Y: 1}, {Z: 1}}}

func (p pose) inward(q r3.Vec) r3.Vec {
	q = r3.Sub(q, p.origin)
	return r3.Vec{X: r3.Dot(q, p.axes[0]), Y: r3.Dot(q, p.axes[1]), Z: r3.Dot(q, p.axes[2])}
}

func (p pose) direction(v r3.Vec) r3.Vec {
	return r3.Add(r3.Scale(v.X, p.axes[0]), r3.Add(r3.Scale(v.Y, p.axes[1]), r3.Scale(v.Z, p.axes[2])))
}

func (p pose) outward(q r3.Vec) r3.Vec { return r3.Add(p.origin, p.direction(q)) }

// moved shifts the origin along the pose's own axes.
func (p pose) moved(by r3.Vec) pose { return pose{p.outward(by), p.axes} }

// turned rotates the axes about the origin.
func (p pose) turned(axis r3.Vec, angle float64) pose {
	for i, a := range p.axes {
		p.axes[i] = r3.Rotate(a, angle, axis)
	}
	return p
}

// holding places a pose that was given within p.
func (p pose) holding(inner pose) pose {
	return pose{
		p.outward(inner.origin),
		[3]r3.Vec{p.direction(inner.axes[0]), p.direction(inner.axes[1]), p.direction(inner.axes[2])},
	}
}

// A solid is a shape inside a box. Its depth is about the distance to its surface, and negative outside.
type solid struct {
	low, high r3.Vec
	depth     func(r3.Vec) float64
}

func vec(x, y, z float64) r3.Vec { return r3.Vec{X: x, Y: y, Z: z} }

func ellipsoid(center, radii r3.Vec) solid {
	least := min(radii.X, radii.Y, radii.Z)
	return solid{r3.Sub(center, radii), r3.Add(center, radii), func(q r3.Vec) float64 {
		return least * (1 - length((q.X-center.X)/radii.X, (q.Y-center.Y)/radii.Y, (q.Z-center.Z)/radii.Z))
	}}
}

func ball(center r3.Vec, radius float64) solid { return ellipsoid(center, vec(radius, radius, radius)) }

// rod has round ends, and tapers from one radius to the other.
func rod(from, to r3.Vec, first, last float64) solid {
	span := r3.Sub(to, from)
	s := union(ball(from, first), ball(to, last))
	s.depth = func(q r3.Vec) float64 {
		q = r3.Sub(q, from)
		t := clamp(r3.Dot(q, span)/r3.Norm2(span), 0, 1)
		return mix(first, last, t) - length(q.X-t*span.X, q.Y-t*span.Y, q.Z-t*span.Z)
	}
	return s
}

func union(parts ...solid) solid {
	low, high := parts[0].low, parts[0].high
	for _, p := range parts {
		low, high = lower(low, p.low), higher(high, p.high)
	}
	return solid{low, high, func(q r3.Vec) float64 {
		deepest := math.Inf(-1)
		for _, p := range parts {
			if d := p.depth(q); d > deepest {
				deepest = d
			}
		}
		return deepest
	}}
}

func (s solid) grown(by float64) solid {
	margin := vec(by, by, by)
	return solid{r3.Sub(s.low, margin), r3.Add(s.high, margin), func(q r3.Vec) float64 { return s.depth(q) + by }}
}

// rough gives a solid a wavy surface.
func (s solid) rough(r dice, height, wavelength float64) solid {
	k, a, b, c := 2*math.Pi/wavelength, r.between(0, 7), r.between(0, 7), r.between(0, 7)
	out := s.grown(height)
	out.depth = func(q r3.Vec) float64 {
		d := s.depth(q)
		if math.Abs(d) > height+3 {
			return d
		}
		return d + height*math.Sin(k*q.X+a+1.5*math.Sin(0.7*k*q.Z+c))*math.Sin(0.6*k*q.Y+b+0.8*k*q.Z)
	}
	return out
}

func lower(a, b r3.Vec) r3.Vec  { return vec(min(a.X, b.X), min(a.Y, b.Y), min(a.Z, b.Z)) }
func higher(a, b r3.Vec) r3.Vec { return vec(max(a.X, b.X), max(a.Y, b.Y), max(a.Z, b.Z)) }

// length is several times as fast as r3.Norm, which guards against overflow.
func length(x, y, z float64) float64 { return math.Sqrt(x*x + y*y + z*z) }

func mix(a, b, t float64) float64 { return a + (b-a)*t }

func clamp(x, low, high float64) float64 {
	if x < low {
		return low
	}
	if x > high {
		return high
	}
	return x
}

// A curve is a function that runs straight between its points, and level beyond them.
type curve [][2]float64

func (c curve) at(x float64) float64 {
	for i, p := range c {
		if x < p[0] {
			if i == 0 {
				return p[1]
			}
			return mix(c[i-1][1], p[1], (x-c[i-1][0])/(p[0]-c[i-1][0]))
		}
	}
	return c[len(c)-1][1]
}

// A table samples a slow function of two variables at each millimetre.
type table struct {
	x0, y0 float64
	nx, ny int
	values []float64
}

func tabulate(x0, x1, y0, y1 int, f func(x, y float64) float64) table {
	t := table{x0: float64(x0), y0: float64(y0), nx: x1 - x0 + 1, ny: y1 - y0 + 1}
	for y := y0; y <= y1; y++ {
		for x := x0; x <= x1; x++ {
			t.values = append(t.values, f(float64(x), float64(y)))
		}
	}
	return t
}

func (t *table) at(x, y float64) float64 {
	x, y = clamp(x-t.x0, 0, float64(t.nx)-1.001), clamp(y-t.y0, 0, float64(t.ny)-1.001)
	i, j := int(x), int(y)
	v, u := t.values[j*t.nx+i:], x-float64(i)
	return mix(mix(v[0], v[1], u), mix(v[t.nx], v[t.nx+1], u), y-float64(j))
}

// A polygon is a closed outline in a plane.
type polygon [][2]float64

func (p polygon) depth(x, y float64) float64 {
	nearest, sign, a := math.Inf(1), -1.0, p[len(p)-1]
	for _, b := range p {
		dx, dy := b[0]-a[0], b[1]-a[1]
		t := clamp(((x-a[0])*dx+(y-a[1])*dy)/(dx*dx+dy*dy+1e-9), 0, 1)
		nearest = min(nearest, length(x-a[0]-t*dx, y-a[1]-t*dy, 0))
		if (a[1] > y) != (b[1] > y) && x < a[0]+(y-a[1])*dx/dy {
			sign = -sign
		}
		a = b
	}
	return sign * nearest
}
