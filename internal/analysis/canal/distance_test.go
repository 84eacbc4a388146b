package canal

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"
)

func TestNearestKeepsSeenAndUnseenStretchesApart(t *testing.T) {
	c := &Canal{Mental: true}
	for y := range 60 {
		c.Sections = append(c.Sections, Section{Center: r3.Vec{Y: float64(y)}, Radius: 1.5, Seen: y < 25 || y > 30})
	}
	for name, want := range map[string]Approach{
		"over a seen stretch":            {4.5, r3.Vec{Y: 16, Z: 6}, r3.Vec{Y: 16, Z: 1.5}, 8.5},
		"inside the canal":               {0, r3.Vec{Y: 10.5}, r3.Vec{Y: 10.5}, 12},
		"over an unseen stretch":         {3.5, r3.Vec{Y: 27, Z: 4}, r3.Vec{Y: 24.9, Z: 1.2}, 2.5},
		"in front of the foramen":        {2.5, r3.Vec{Y: -4}, r3.Vec{Y: -1.5}, 26.5},
		"past an end that is no foramen": {2.5, r3.Vec{Y: 63}, r3.Vec{Y: 60.5}, 2.5},
	} {
		got := c.Nearest(r3.Vec{Y: 10, Z: 40}, want.From)
		off := math.Abs(got.Distance-want.Distance) + math.Abs(got.Unseen-want.Unseen) + r3.Norm(r3.Sub(got.Wall, want.Wall))
		if !(off < 1e-9) || got.From != want.From {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}
