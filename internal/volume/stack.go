package volume

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"
)

const (
	samePlaceMM = 0.005
	// A stack is even if no slice lies further than this share of a step from its place in the grid.
	evenSlack = 0.1
	// A step this many times the usual one has lost a slice, unless wideRun such steps follow each other, none over
	// widestStepMM.
	gapRatio     = 1.75
	wideRun      = 4
	widestStepMM = 3.0
)

// arrange picks, from frames of one size, orientation and spacing, those that form the stack, and lays the grid over
// them.
func (p *Plan) arrange(frames []*frame) error {
	total, normal := len(frames), frames[0].normal()
	frames = slices.DeleteFunc(slices.Clone(frames), func(f *frame) bool { return !f.placed })
	if 2*len(frames) < total {
		return errors.New("most slices have no valid position; export the scan again")
	}
	p.leaveOut(total-len(frames), "slice", " with no position")
	total = len(frames)
	sortByDepth(frames, normal)
	if unround(frames) {
		sortByDepth(frames, normal)
	}

	frames, err := inLine(ofOneKin(frames))
	if err != nil {
		return err
	}
	places := byPlace(frames)
	if len(places) < MinSlices {
		return tooFew(len(places))
	}
	p.stack, p.twins = chooseAmongRepeats(onLattice(places))
	p.leaveOut(total-len(p.stack), "slice", " repeating or beside the stack")

	first, last := p.stack[0], p.stack[len(p.stack)-1]
	planes := len(p.stack)
	if p.uneven = !even(p.stack); p.uneven {
		doubtful, err := checkGaps(p.stack)
		if err != nil {
			return err
		}
		p.PossiblyIncomplete = p.PossiblyIncomplete || doubtful
		planes = 1 + int(math.Round((last.depth-first.depth)/usualStep(p.stack)))
	}
	step := r3.Scale(1/float64(planes-1), r3.Sub(last.position, first.position))
	if pitch := r3.Dot(step, normal); !plausibleSpacing(pitch) {
		return fmt.Errorf("the slices' positions give a spacing of %.3g mm, which is outside %g to %g mm",
			pitch, finestMM, coarsestMM)
	}
	p.Grid = Grid{
		Size:   [3]int{first.layout.Columns, first.layout.Rows, planes},
		Origin: first.position,
		Steps:  [3]r3.Vec{r3.Scale(first.spacing[0], first.across), r3.Scale(first.spacing[1], first.down), step},
	}
	return nil
}

func sortByDepth(frames []*frame, normal r3.Vec) {
	for _, f := range frames {
		f.depth = r3.Dot(f.position, normal)
	}
	slices.SortStableFunc(frames, func(a, b *frame) int { return cmp.Compare(a.depth, b.depth) })
}

// few returns how many slices of another stack may be dropped beyond the ends of this one without a warning.
func few(stack []*frame) int { return max(MinSlices/2, len(stack)/10) }

// byPlace groups frames, which are in order of depth, by their plane.
func byPlace(frames []*frame) (places [][]*frame) {
	for start, i := 0, 1; i <= len(frames); i++ {
		if i == len(frames) || frames[i].depth-frames[start].depth > samePlaceMM {
			places, start = append(places, frames[start:i]), i
		}
	}
	return places
}

func firsts(places [][]*frame) []*frame {
	stack := make([]*frame, len(places))
	for i, place := range places {
		stack[i] = place[0]
	}
	return stack
}

func steps(stack []*frame) []float64 {
	between := make([]float64, len(stack)-1)
	for i := range between {
		between[i] = stack[i+1].depth - stack[i].depth
	}
	return between
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)))]
}

// usualStep is the lower quartile, which stays true while most steps are gaps.
func usualStep(stack []*frame) float64 { return quantile(steps(stack), 0.25) }

func even(stack []*frame) bool {
	start := stack[0].depth
	step := (stack[len(stack)-1].depth - start) / float64(len(stack)-1)
	for k, f := range stack {
		if math.Abs(f.depth-start-float64(k)*step) > evenSlack*step {
			return false
		}
	}
	return true
}

// commonest returns the key with the highest count, the least of them on a tie.
func commonest[K cmp.Ordered](counts map[K]int) K {
	return slices.MaxFunc(slices.Sorted(maps.Keys(counts)), func(a, b K) int { return cmp.Compare(counts[a], counts[b]) })
}

// ofOneKin drops the frames whose headers show that they belong to a second stack, if the first is complete without
// them.
func ofOneKin(frames []*frame) []*frame {
	counts := map[string]int{}
	for _, f := range frames {
		counts[f.kin]++
	}
	kin := commonest(counts)
	kept := slices.DeleteFunc(slices.Clone(frames), func(f *frame) bool { return f.kin != kin })
	stack := firsts(byPlace(kept))
	if len(stack) < MinSlices || !even(stack) {
		return frames
	}
	overlaps, adjoins, beyond := false, false, 0
	for _, f := range frames {
		if outside := max(stack[0].depth-f.depth, f.depth-stack[len(stack)-1].depth); outside > samePlaceMM {
			adjoins = adjoins || outside <= widestStepMM
			beyond++
		} else if f.kin != kin {
			overlaps = true
		}
	}
	if adjoins && !overlaps || beyond > few(stack) {
		return frames // blocks of one scan, end to end
	}
	return kept
}

// inLine drops the few frames that lie beside the line through the others. Under gantry tilt that line is not the
// normal.
func inLine(frames []*frame) ([]*frame, error) {
	errScattered := errors.New(
		"the slices' positions do not lie in a line across them, so they form no single stack; export the scan again")
	first, half := frames[0], len(frames)/2
	kept := slices.Clone(frames)
	for axis, direction := range []r3.Vec{first.across, first.down} {
		var slopes, offsets []float64
		for i, f := range frames[half:] {
			if rise := f.depth - frames[i].depth; rise > samePlaceMM {
				slopes = append(slopes, r3.Dot(r3.Sub(f.position, frames[i].position), direction)/rise)
			}
		}
		if len(slopes) == 0 {
			return nil, errScattered
		}
		slope := quantile(slopes, 0.5)
		if math.Abs(slope) > 1 {
			return nil, errScattered
		}
		offset := func(f *frame) float64 { return r3.Dot(f.position, direction) - slope*f.depth }
		for _, f := range frames {
			offsets = append(offsets, offset(f))
		}
		usual, slack := quantile(offsets, 0.5), max(0.1, first.spacing[axis]/2)
		kept = slices.DeleteFunc(kept, func(f *frame) bool { return math.Abs(offset(f)-usual) > slack })
	}
	if 3*len(kept) < 2*len(frames) {
		return nil, errScattered
	}
	return kept, nil
}

// onLattice drops the planes of a second stack that lie between those of an evenly spaced one.
func onLattice(places [][]*frame) [][]*frame {
	all := firsts(places)
	between := steps(all)
	step := quantile(between, 0.5)
	fits := func(distance float64) bool { return math.Abs(distance-step) <= 2*evenSlack*step }
	// lengths[i] counts the planes in the longest chain of even steps that ends at plane i, and previous[i] is its link.
	lengths, previous := make([]int, len(all)), make([]int, len(all))
	end := 0
	for i, f := range all {
		lengths[i], previous[i] = 1, -1
		miss := math.Inf(1)
		for j := i - 1; j >= 0 && f.depth-all[j].depth < 2*step; j-- {
			distance := f.depth - all[j].depth
			if off := math.Abs(distance - step); fits(distance) &&
				(lengths[j] >= lengths[i] || lengths[j]+1 == lengths[i] && off < miss) {
				lengths[i], previous[i], miss = lengths[j]+1, j, off
			}
		}
		if lengths[i] > lengths[end] {
			end = i
		}
	}
	var chain [][]*frame
	start := end
	for i := end; i >= 0; i = previous[i] {
		chain, start = append(chain, places[i]), i
	}
	slices.Reverse(chain)
	stack := firsts(chain)
	within, beyond := end-start+1-len(chain), slices.Concat(all[:start], all[end+1:])
	// A plane beyond the chain, but in step with it, shows a gap and not a second stack.
	resumes := slices.ContainsFunc(beyond, func(f *frame) bool {
		distance := min(math.Abs(f.depth-all[start].depth), math.Abs(f.depth-all[end].depth))
		return math.Abs(math.Remainder(distance/step, 1)) < evenSlack/2
	})
	if within == 0 || resumes || len(beyond) > few(stack) || len(stack) < MinSlices || 2*len(stack) < len(all) ||
		!even(stack) {
		return places
	}
	return chain
}

// chooseAmongRepeats takes one frame from each plane: that which is most like the rest in kin, then in numbering.
func chooseAmongRepeats(places [][]*frame) (stack []*frame, twins map[*frame]*frame) {
	kins, rising, falling := map[string]int{}, map[int]int{}, map[int]int{}
	for k, place := range places {
		for _, f := range place {
			kins[f.kin]++
			rising[f.ordinal()-k]++
			falling[f.ordinal()+k]++
		}
	}
	start, sign := commonest(rising), 1
	if top := commonest(falling); falling[top] > rising[start] {
		start, sign = top, -1
	}
	twins = map[*frame]*frame{}
	for k, place := range places {
		numbered := func(f *frame) int {
			if f.ordinal() == start+sign*k {
				return 1
			}
			return 0
		}
		rank := func(a, b *frame) int {
			return cmp.Or(cmp.Compare(kins[a.kin], kins[b.kin]), cmp.Compare(b.kin, a.kin),
				cmp.Compare(numbered(a), numbered(b)))
		}
		// The UID settles a tie, so that the order of arrival does not.
		best := slices.MaxFunc(place, func(a, b *frame) int { return cmp.Or(rank(a, b), cmp.Compare(a.uid, b.uid)) })
		stack = append(stack, best)
		for _, f := range place {
			if f != best && rank(f, best) == 0 {
				twins[f] = best
			}
		}
	}
	return stack, twins
}

func (f *frame) ordinal() int { return f.number + f.index }

// checkGaps tells lost slices from a change of spacing. Where that change also skips numbers, it could be either.
func checkGaps(stack []*frame) (doubtful bool, err error) {
	between, usual := steps(stack), usualStep(stack)
	for i := 0; i < len(between); i++ {
		wide := between[i]
		if wide <= gapRatio*usual {
			continue
		}
		run := 1
		for i+run < len(between) && math.Abs(between[i+run]-wide) < wide/4 {
			run++
		}
		if run < wideRun || wide > widestStepMM {
			return false, fmt.Errorf(
				"%w: there is a gap of %.3g mm after slice %d of %d, where slices are %.3g mm apart; send the missing slices",
				ErrIncomplete, wide, i+1, len(stack), usual)
		}
		skipped := stack[i+1].ordinal() - stack[i].ordinal()
		doubtful = doubtful || skipped > 1 || skipped < -1
		i += run - 1
	}
	return doubtful, nil
}
