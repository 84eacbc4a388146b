package canal

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// Where the foramina can lie, in millimetres from the midline along the arch. The thin canal in front of
// the mental foramen and the marrow behind the mandibular one both look like the canal, so it must be cut there.
const (
	frontmost, mentalRearmost = 14, 46
	mandibularFrontmost       = 58
)

// leastForamen is the chance from which the network's mark counts as a foramen.
const leastForamen = 0.25

// ends says which foramina a line has.
type ends struct {
	mental     int // its cell, or -1
	mandibular bool
}

// withinForamina cuts a line of one point for each section to what lies between the foramina.
func (s *slab) withinForamina(line []point) ([]point, ends) {
	along := make([]float64, len(line))
	first, last := 0, len(line)-1
	for k, at := range s.places(line) {
		if along[k] = s.AlongArch(at); along[k] < frontmost {
			first = min(k+1, last)
		}
	}
	seenNear := func(k, before, after int) bool {
		return slices.ContainsFunc(line[max(k-before, 0):min(k+after+1, len(line))], func(p point) bool { return p.seen })
	}
	// A thin spot in the lingual cortex looks like the mandibular foramen, but the canal goes on behind it.
	goesOn := func(k int) bool {
		const clear = 12
		return k+clear < len(line) && !slices.ContainsFunc(line[k:k+clear], func(p point) bool { return !p.seen })
	}
	found := ends{mental: s.surestForamen(func(k int, at r3.Vec) bool {
		return k >= first && along[k] < mentalRearmost && at.X > line[k].X-1 && geom.Distance(at, line[k].Vec) < 12 &&
			seenNear(k, 0, 14)
	})}
	if found.mental >= 0 {
		first = int(s.at(found.mental).Z)
	}
	if o := s.surestForamen(func(k int, at r3.Vec) bool {
		return k > first && along[k] > mandibularFrontmost && geom.Distance(at, line[k].Vec) < 2.5 &&
			seenNear(k, 5, 0) && !goesOn(k)
	}); o >= 0 {
		last, found.mandibular = int(s.at(o).Z), true
	}
	return line[first : last+1], found
}

// surestForamen returns the cell, among those allowed, that is most surely a foramen, or -1.
func (s *slab) surestForamen(allowed func(section int, at r3.Vec) bool) int {
	offset, best := -1, float32(leastForamen)
	for o, chance := range s.values(foramenMap) {
		if chance > best && allowed(int(s.at(o).Z), s.at(o)) {
			offset, best = o, chance
		}
	}
	return offset
}

// fromMentalForamen replaces the front of a line with the way to the foramen. That way may turn back on itself,
// as an anterior loop does, so it is searched in all three directions.
func (s *slab) fromMentalForamen(line []point, foramen int) []point {
	const behind = 7 // millimetres behind the foramen, where no loop reaches
	join := min(behind, len(line)-1)
	way := s.cheapestWay(s.offset(line[join].Vec), foramen)
	way[len(way)-1] = line[join].Vec
	way = geom.Resample(geom.Smooth(geom.Resample(way, 0.5), 2, 0), 1)
	places := way[:len(way)-1]
	for _, p := range line[join:] {
		places = append(places, p.Vec)
	}
	return append(s.judge(places)[:len(way)-1], line[join:]...)
}

// cheapestWay returns the way from one cell back to another that keeps best to the network's mark of the centre line.
func (s *slab) cheapestWay(start, end int) []r3.Vec {
	const lengthCost = 0.3 // keeps the way short where the mark is sure
	chances := s.values(centerMap)
	totals, from := slices.Repeat([]float64{math.Inf(1)}, len(chances)), make([]int, len(chances))
	totals[start] = 0
	// The queue is not ordered by cost, so a cell may be visited again. The bound below keeps that cheap.
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		o := queue[0]
		for next := range s.neighbours(o) {
			length := geom.Distance(s.at(o), s.at(next))
			total := totals[o] + length*(lengthCost+float64(cost(chances[o])+cost(chances[next]))/2)
			if total < totals[next] && total < totals[end] {
				totals[next], from[next], queue = total, o, append(queue, next)
			}
		}
	}
	way := []r3.Vec{s.at(end)}
	for o := end; o != start; {
		o = from[o]
		way = append(way, s.at(o))
	}
	return way
}
