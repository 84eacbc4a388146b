package anatomy

import (
	"cmp"
	"math"
	"slices"

	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// The reasons for which a position is not assessed.
const (
	OutOfView     = "outside the field of view"
	InDoubt       = "tooth number in doubt"
	ExtraTeeth    = "primary or extra teeth"
	Unexplained   = "unidentified dense tissue"
	NotRecognised = "not recognised"
)

// sure is the chance from which a tooth's number or absence is stated.
const sure = 0.85

// number fills in the sixteen sites of a jaw. It returns their arch, or nil if the jaw is not in view.
func (a *Anatomy) number(j *jaw, objects []*Object, ridge []landmark) *arch {
	objects = slices.DeleteFunc(slices.Clone(objects), func(o *Object) bool { return o.Upper != j.upper })
	rough, reason := j.roughArch(objects, ridge), OutOfView
	if rough == nil && (len(ridge) > perArch/4 || slices.ContainsFunc(objects, func(o *Object) bool {
		return o.solid() && !o.Cut
	})) {
		reason = NotRecognised
	}
	for place := range perArch {
		a.Sites[j.number(place)] = &Site{State: evidence.NotAssessed, Reason: reason}
	}
	if rough == nil {
		return nil
	}
	row := rough.line(objects)
	var inView [perArch]bool
	for place := range inView {
		_, inView[place] = a.PartAt(rough.at(float64(place)))
	}
	chances := j.placings(row, inView)
	fitted := rough.refit(row, chances, ridge)

	for place := range perArch {
		a.settle(fitted, place, row, chances)
	}
	if len(row) > 0 && !hasAnchor(row) {
		for place := range perArch {
			if site := a.Sites[j.number(place)]; site.State == evidence.Present || site.Reason == InDoubt || site.Crest == nil {
				site.Withhold(OutOfView)
			}
		}
	}
	for i, object := range row {
		if object.Extra = chances[i][unplaced] > 0.5 && object.solid() && object.Kind == Tooth; object.Extra {
			a.doubtAround(fitted, object)
		}
	}
	for i, object := range row {
		if (chances[i][unplaced] < 0.5 || object.solid()) && !a.placed(object) {
			a.Loose = append(a.Loose, object)
		}
	}
	return fitted
}

// hasAnchor fails for a row of crowns at the edge of the field. Where the row lies to one side, the midline
// cannot fix its numbers, so one tooth must be whole or most must show their roots.
func hasAnchor(row []*Object) bool {
	solid := list.Filter(row, (*Object).solid)
	rooted := list.Filter(solid, func(o *Object) bool { return !o.glimpsed() })
	left := list.Filter(solid, func(o *Object) bool { return o.likeliest() > perArch/2-0.5 })
	if len(left) > 0 && len(left) < len(solid) {
		return len(rooted) > 0
	}
	return 2*len(rooted) > len(solid) || slices.ContainsFunc(rooted, func(o *Object) bool { return !o.Cut })
}

// solid objects are too large and well formed to be the network's mistake.
func (o *Object) solid() bool { return o.Volume > fragment && o.coherence() > 0.5 }

// roughArch fits an arch to the network's own guesses. It returns nil unless they form one.
func (j *jaw) roughArch(objects []*Object, ridge []landmark) *arch {
	const toothDeviation = 2.5
	marks := slices.Clone(ridge)
	for _, o := range objects {
		if o.solid() {
			marks = append(marks, landmark{o.likeliest(), o.Center, toothDeviation})
		}
	}
	a := j.fitMost(marks)
	if a == nil {
		return nil
	}
	// Bone alone must show a good part of an arch.
	support := 0
	for _, m := range a.marks {
		if support++; m.deviation == toothDeviation {
			support += 2
		}
	}
	if support < 7 || !a.humanSized() {
		return nil
	}
	return a
}

// line returns the objects that stand on the arch, from right to left.
func (a *arch) line(objects []*Object) []*Object {
	const most = 40 // bounds the search on a scan that the network cannot read
	var row []*Object
	places := map[*Object]float64{}
	for _, o := range slices.Backward(objects) {
		place, away := a.nearest(o.Center)
		reach := 6.0
		if o.solid() {
			reach = 14
		}
		if len(row) < most && geom.Level(away) < reach && math.Abs(away.Z) < 18 {
			row, places[o] = append(row, o), place
		}
	}
	slices.SortStableFunc(row, func(x, y *Object) int { return cmp.Compare(places[x], places[y]) })
	return row
}

// refit bends the arch to the numbered objects, and to the bone where they leave room.
func (a *arch) refit(row []*Object, chances [][perArch + 1]float64, ridge []landmark) *arch {
	var marks []landmark
	for i, object := range row {
		if place := likeliest(chances[i]); place != unplaced {
			marks = append(marks, landmark{float64(place), object.Center, 1.2})
		}
	}
	placed := len(marks)
	for _, m := range ridge {
		beside := func(tooth landmark) bool { return math.Abs(tooth.place-m.place) < 2 }
		if slices.Contains(a.marks, m) && !slices.ContainsFunc(marks[:placed], beside) {
			marks = append(marks, m)
		}
	}
	if len(marks) == 0 {
		return a
	}
	return a.fit(marks)
}

func likeliest(chances [perArch + 1]float64) int {
	return slices.Index(chances[:], slices.Max(chances[:]))
}

// settle decides the state of one place.
func (a *Anatomy) settle(fitted *arch, place int, row []*Object, chances [][perArch + 1]float64) {
	site := a.Sites[fitted.number(place)]
	site.Place, site.Distal = fitted.at(float64(place)), fitted.distal(float64(place))
	occupied := 0.0
	for i, object := range row {
		chance := chances[i][place]
		if object.Kind == Tooth {
			occupied += chance
		}
		// Order alone can force a number on a scrap, or on half of a tooth.
		if object.Kind == Tooth && !object.contested && chance >= sure && object.chance(place) > 0.02 &&
			a.isConvincing(object, place) {
			site.State, site.Confidence, site.Reason, site.Object = evidence.Present, chance, "", object
			return
		}
		if object.Kind != Tooth && likeliest(chances[i]) == place && nearby(chances[i], place) >= sure && site.Object == nil {
			// A prosthesis has no number of its own: it goes by the nearest position.
			site.Object = object
		}
	}
	crest, seen := a.crest(fitted, place, site)
	switch {
	case occupied > 1-sure:
		site.Reason = InDoubt
	case !seen && (site.Object == nil || site.Object.Kind != Screw):
	case !fitted.anchored(place):
		site.Reason = InDoubt
	case site.Object == nil && a.hidesTooth(fitted.jaw, crest, row, chances):
		site.Reason = Unexplained
	default:
		site.State, site.Confidence, site.Reason = evidence.Absent, 1-occupied, ""
		if seen {
			site.Crest = &crest
		}
		return
	}
	site.Object = nil
}

// isConvincing asks more of a small third molar, which the dense bone behind the teeth can mimic: it must show enamel.
func (a *Anatomy) isConvincing(tooth *Object, place int) bool {
	if position(place) == 7 && tooth.Volume < 3*fragment {
		enamel := float32(1.2 * a.Grey.Hard())
		return tooth.Volume > fragment &&
			10*len(list.Filter(tooth.Voxels, func(o int) bool { return a.Image[o] > enamel })) > len(tooth.Voxels)
	}
	return tooth.Volume > 0.8*fragment
}

func nearby(chances [perArch + 1]float64, place int) (sum float64) {
	for _, chance := range chances[max(place-1, 0):min(place+2, perArch)] {
		sum += chance
	}
	return sum
}

// doubtAround withdraws the numbers beside a tooth too many: any of them could be the extra one.
func (a *Anatomy) doubtAround(fitted *arch, extra *Object) {
	at, _ := fitted.nearest(extra.Center)
	for place := range perArch {
		if site := a.Sites[fitted.number(place)]; math.Abs(float64(place)-at) < 1.7 && site.Reason != OutOfView {
			site.Withhold(ExtraTeeth)
		}
	}
}

func (a *Anatomy) placed(object *Object) bool {
	for _, site := range a.Sites {
		if site.Object == object {
			return true
		}
	}
	return false
}

// Withhold takes back every number, for a reason that the images do not show.
func (a *Anatomy) Withhold(reason string) {
	for _, number := range evidence.Positions() {
		site := a.Sites[number]
		if site.Object != nil {
			a.Loose = append(a.Loose, site.Object)
		}
		if site.Reason != OutOfView {
			site.Withhold(reason)
		}
	}
	a.label()
}

// Withhold takes back what was said of a position.
func (s *Site) Withhold(reason string) {
	*s = Site{State: evidence.NotAssessed, Reason: reason, Place: s.Place, Distal: s.Distal}
}
