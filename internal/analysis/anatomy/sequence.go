package anatomy

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
)

// unplaced is the place of an object that is spurious, or one tooth too many.
const unplaced = perArch

// A reading gives each object of an arch a place, in order.
type reading struct {
	places []int8
	last   int     // the last object that has a place, or -1
	scale  float64 // of this patient beside the mean
	score  float64 // the logarithm of its likelihood
}

// placings weighs every orderly way to number a row of objects. For each object it returns the
// chance of each place, and last that of none. inView says where a gap would have been seen.
func (j *jaw) placings(row []*Object, inView [perArch]bool) [][perArch + 1]float64 {
	const beam, hopeless = 3000, 30
	var readings []reading
	for _, scale := range []float64{0.88, 0.94, 1, 1.06, 1.12, 1.18} {
		readings = append(readings, reading{last: -1, scale: scale, score: logNormal(scale-1.01, 0.07)})
	}
	for i, object := range row {
		var next []reading
		trust := trustIn(row, i)
		for _, r := range readings {
			next = append(next, r.with(unplaced, r.last, object.strayness()))
			for place := r.reached() + 1; place < perArch; place++ {
				score := j.fitness(object, place, r.scale, trust)
				// One rootless tooth is often cut to fill the room that two lost ones have left.
				if r.last < 0 || place > r.reached()+2 || object.Kind != Dummy && row[r.last].Kind != Dummy {
					score += gaps(r.reached(), place, inView)
				}
				if r.last >= 0 {
					score += j.spacing(row[r.last], object, r.reached(), place, r.scale)
				}
				next = append(next, r.with(place, i, score))
			}
		}
		best := slices.MaxFunc(next, func(a, b reading) int { return cmp.Compare(a.score, b.score) }).score
		next = slices.DeleteFunc(next, func(r reading) bool { return r.score < best-hopeless })
		slices.SortFunc(next, func(a, b reading) int { return cmp.Compare(b.score, a.score) })
		readings = next[:min(len(next), beam)]
	}

	chances, total := make([][perArch + 1]float64, len(row)), 0.0
	for _, r := range readings {
		weight := math.Exp(r.score - readings[0].score + gaps(r.reached(), perArch, inView))
		total += weight
		for i, place := range r.places {
			chances[i][place] += weight
		}
	}
	for i := range chances {
		for place := range chances[i] {
			chances[i][place] /= total
		}
	}
	return chances
}

func (r reading) with(place, last int, score float64) reading {
	return reading{append(slices.Clip(r.places), int8(place)), last, r.scale, r.score + score}
}

func (r reading) reached() int {
	if r.last < 0 {
		return -1
	}
	return int(r.places[r.last])
}

// strayness scores leaving an object out. That is free for a scrap, and rare for a well-formed tooth.
func (o *Object) strayness() float64 {
	return -2 - 12*min(o.Volume/(2*fragment), 1)*min(o.coherence()/0.7, 1)
}

// trustIn weighs the network's opinion of an object's place. It counts along the row by the shapes of the crowns, so a
// rootless tooth that it took for a natural one has misled it about the neighbours too.
func trustIn(row []*Object, i int) float64 {
	if row[i].glimpsed() || slices.ContainsFunc(row[max(i-1, 0):min(i+2, len(row))], func(o *Object) bool {
		return o.mistaken
	}) {
		return 0.5
	}
	return 1.5
}

// fitness scores an object at a place, by the network's opinion and by its size.
func (j *jaw) fitness(o *Object, place int, scale, trust float64) float64 {
	score := trust * math.Log(o.chance(place)+0.002)
	if o.Kind == Tooth {
		ratio := math.Log(o.Volume / (j.volume[position(place)] * scale * scale * scale))
		if o.Cut {
			ratio = max(ratio, 0)
		}
		// Remnants and germs are small, but not as small as a scrap.
		score += max(logNormal(ratio, 0.35), -3-6*max(0, 1-o.Volume/fragment))
	}
	return score
}

// gaps scores leaving the places between two empty. Teeth are lost in runs, so only the first costs much.
func gaps(after, before int, inView [perArch]bool) float64 {
	score, each := 0.0, -1.6
	for place := after + 1; place < before; place++ {
		if position(place) == 7 {
			each = -0.8
		} else if inView[place] {
			score, each = score+each, -0.5
		}
	}
	return score
}

// spacing scores the distance between two objects that follow one another. Teeth drift into a gap, and seldom close it.
func (j *jaw) spacing(a, b *Object, from, to int, scale float64) float64 {
	span := func(from, to int) float64 { return scale * geom.Distance(j.mean(float64(to)), j.mean(float64(from))) }
	distance, open := geom.Level(r3.Sub(b.Center, a.Center)), span(from, to)
	deviation := 0.6 + 0.07*open
	if a.Kind != Tooth || b.Kind != Tooth || a.Cut || b.Cut {
		deviation += 0.8
	}
	density := func(mean, deviation float64) float64 {
		return math.Exp(logNormal(distance-mean, deviation)) / deviation
	}
	if to == from+1 {
		return math.Log(0.9*density(open, deviation) + 0.1*density(open, 2.5*deviation) + 1e-4)
	}
	tooth, closed := span(from, from+1), 0.04
	if a.Kind == Dummy || b.Kind == Dummy {
		closed = 0.3
	}
	return math.Log((0.64-closed)*density(open, deviation) + 0.36*density(open-0.3*tooth, deviation+0.15*tooth) +
		closed*density(open-tooth, deviation) + 1e-4)
}

func logNormal(x, deviation float64) float64 { return -x * x / (2 * deviation * deviation) }
