package picture

import (
	"cmp"
	"runtime"
	"sync"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
)

// An indexer converts patient space to the continuous indices of a grid, faster than Grid.Index.
type indexer struct {
	origin r3.Vec
	rows   [3]r3.Vec
}

func newIndexer(g volume.Grid) indexer {
	a, b, c := g.Steps[0], g.Steps[1], g.Steps[2]
	scale := 1 / r3.Dot(a, r3.Cross(b, c))
	return indexer{
		g.Origin, [3]r3.Vec{
			r3.Scale(scale, r3.Cross(b, c)), r3.Scale(scale, r3.Cross(c, a)), r3.Scale(scale, r3.Cross(a, b)),
		},
	}
}

func (x *indexer) step(d r3.Vec) r3.Vec {
	return r3.Vec{X: r3.Dot(d, x.rows[0]), Y: r3.Dot(d, x.rows[1]), Z: r3.Dot(d, x.rows[2])}
}

func (x *indexer) index(p r3.Vec) r3.Vec { return x.step(r3.Sub(p, x.origin)) }

func within(size *[3]int, at r3.Vec) bool {
	return at.X > -0.5 && at.Y > -0.5 && at.Z > -0.5 &&
		at.X+0.5 < float64(size[0]) && at.Y+0.5 < float64(size[1]) && at.Z+0.5 < float64(size[2])
}

func mix(a, b, t float32) float32 { return a + (b-a)*t }

// eachRow does n rows of work on all cores.
func eachRow(n int, do func(row int)) {
	var workers sync.WaitGroup
	count := runtime.GOMAXPROCS(0)
	for first := range count {
		workers.Go(func() {
			for row := first; row < n; row += count {
				do(row)
			}
		})
	}
	workers.Wait()
}

// eachOrFail is eachRow for work that can fail.
func eachOrFail(n int, do func(int) error) error {
	failures := make([]error, n)
	eachRow(n, func(i int) { failures[i] = do(i) })
	return cmp.Or(failures...)
}
