package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/anatomy"
	"dentinel/pipeline/evidence"
)

// A tooth is a numbered natural tooth, with what several detectors need to know of it.
type tooth struct {
	*anatomy.Object
	number     evidence.FDI
	confidence float64
	points     []r3.Vec
	axis, tip  r3.Vec // the axis points from the crown to the apex
	length     float64
	dentine    float64 // its calibrated grey value
	// sunk is how far the tooth falls short of its neighbours' bite, or NaN if it has none.
	sunk float64
}

func (s *sheet) measureTeeth() {
	for _, number := range evidence.Positions() {
		if site := s.Sites[number]; site.State == evidence.Present {
			t := &tooth{Object: site.Object, number: number, confidence: site.Confidence, points: s.points(site.Object.Voxels)}
			t.dentine = quantile(s.greys(t.Voxels), 0.45)
			t.axis = s.axisOf(t)
			from, to := reach(t.points, t.Center, t.axis)
			t.tip, t.length = along(t.Center, t.axis, from), to-from
			s.teeth = append(s.teeth, t)
		}
	}
	for _, t := range s.teeth {
		t.sunk = s.shortOfBite(t)
	}
}

// axisOf takes the long axis of a long tooth. A squat molar has none, so its enamel shows where the crown is.
func (s *sheet) axisOf(t *tooth) r3.Vec {
	axis, elongation := principal(t.points, t.Center)
	enamel := quantile(s.greys(t.Voxels), 0.85)
	bright := filter(t.Voxels, func(o int) bool { return float64(s.Image[o]) >= enamel && s.Parts[o] != anatomy.RootFilling })
	toApex := rootward(t.Upper)
	if len(bright) > 0 && !t.Cut {
		toApex = along(r3.Sub(t.Center, s.Centroid(bright)), toApex, 0.5)
	}
	if elongation < 1.3 || t.Cut {
		return r3.Unit(toApex)
	}
	return r3.Scale(math.Copysign(1, r3.Dot(axis, toApex)), axis)
}

// shortOfBite compares a tooth's highest point with those of the nearer teeth in front of it, or else behind it.
func (s *sheet) shortOfBite(t *tooth) float64 {
	up := r3.Scale(-1, s.biteNormal(t.Upper))
	top := func(t *tooth) float64 {
		_, to := reach(t.points, t.Center, up)
		return r3.Dot(t.Center, up) + to
	}
	var tops []float64
	for _, other := range s.teeth {
		if other != t && other.Upper == t.Upper && distance(other.Center, t.Center) < 32 {
			tops = append(tops, top(other))
		}
	}
	if len(tops) == 0 {
		return math.NaN()
	}
	return quantile(tops, 0.75) - top(t)
}

// biteNormal points from the plane of the bite into a jaw, allowing for the tilt of the head.
func (s *sheet) biteNormal(upper bool) r3.Vec {
	middle := len(s.Arch) / 2
	normal := r3.Unit(r3.Cross(r3.Sub(s.Arch[middle+40], s.Arch[middle]), r3.Sub(s.Arch[middle-40], s.Arch[middle])))
	return r3.Scale(math.Copysign(1, r3.Dot(normal, rootward(upper))), normal)
}

// crownHeight is the mean for the tooth's position, in millimetres.
func (t *tooth) crownHeight() float64 {
	return [8]float64{9.6, 9.2, 10.2, 8.2, 7.7, 7.2, 7, 6.8}[t.number%10-1]
}

func (t *tooth) depthOf(p r3.Vec) float64 { return r3.Dot(r3.Sub(p, t.tip), t.axis) }

func (t *tooth) finding(label evidence.Label, sure float64, at r3.Vec, values measurements) evidence.Finding {
	return evidence.Finding{Label: label, Tooth: t.number, Confidence: sure * t.confidence, At: point(at), Measurements: values}
}

func (s *sheet) voxelsOf(object *anatomy.Object, part anatomy.Part) []int {
	return filter(object.Voxels, func(o int) bool { return s.Parts[o] == part })
}

const noTeeth = "no numbered teeth in view"

// dentalWork reports crowns, fillings and root fillings that the segmenter saw and the grey values bear out.
func (s *sheet) dentalWork() {
	for _, work := range []struct {
		label evidence.Label
		part  anatomy.Part
		least float64 // cubic millimetres
	}{
		{evidence.Crown, anatomy.CrownCap, 60},
		{evidence.Restoration, anatomy.Filling, 8},
		{evidence.EndodonticTreatment, anatomy.RootFilling, 5},
	} {
		for _, t := range s.teeth {
			voxels := s.voxelsOf(t.Object, work.part)
			if work.part == anatomy.RootFilling {
				voxels = filter(voxels, func(o int) bool { return t.depthOf(s.At(o)) > t.crownHeight()+2 })
			}
			switch volume := s.volumeOf(voxels); {
			case work.part == anatomy.Filling && t.crowned():
			case volume >= work.least && quantile(s.greys(voxels), 0.75) > 1.4*t.dentine && (work.part != anatomy.CrownCap || t.crowned()):
				s.add(t.finding(work.label, margin(volume, work.least, work.least/2), s.Centroid(voxels), nil))
			case work.part == anatomy.Filling && s.isStreaked(t):
				s.leaveOpen(work.label, t.number, "", streaked)
			}
		}
	}
	s.conclude(len(s.teeth) > 0, noTeeth, evidence.Crown, evidence.Restoration, evidence.EndodonticTreatment)
}

func (t *tooth) crowned() bool {
	cap := t.Of[anatomy.CrownCap] + t.Of[anatomy.PonticBody]
	return cap > max(t.Of[anatomy.Filling], 0.13*t.Volume)
}

// The limits of normal eruption, in millimetres and degrees.
const (
	mostSunk   = 4.0
	mostTilted = 50.0
)

// eruption reports teeth that lie buried or on their side, and roots without a crown.
func (s *sheet) eruption() {
	for _, t := range s.teeth {
		angle := math.Acos(min(r3.Dot(t.axis, s.biteNormal(t.Upper)), 1)) * 180 / math.Pi
		switch {
		case t.Cut && t.length < 12:
		case s.isRemnant(t):
			s.add(t.finding(evidence.RootRemnant, 0.6, t.Center, nil))
		case t.sunk > mostSunk || t.number%10 == 8 && angle > mostTilted || math.IsNaN(t.sunk) && s.boneAround(t, 2) > 0.6:
			sure := 0.8
			if t.sunk > mostSunk {
				sure = margin(t.sunk, mostSunk, 1)
			}
			s.add(t.finding(evidence.Impacted, sure, t.Center, measurements{evidence.AngleDeg: math.Round(angle)}))
		}
	}
	s.conclude(len(s.teeth) > 0, noTeeth, evidence.Impacted, evidence.RootRemnant)
}

// isRemnant holds for a short tooth with neither enamel nor a crown.
func (s *sheet) isRemnant(t *tooth) bool {
	natural := filter(t.Voxels, func(o int) bool { return s.Parts[o] == anatomy.UpperTooth || s.Parts[o] == anatomy.LowerTooth })
	enamel := filter(natural, func(o int) bool { return float64(s.Image[o]) > 1.25*s.Grey.Calibrated(s.Grey.Dentine) })
	return !t.Cut && t.length < 17 && !t.crowned() && float64(len(enamel)) < 0.02*float64(len(natural)) && !(t.sunk < mostSunk)
}

// boneAround returns the share of directions in which bone borders the tooth, at a depth below its tip.
func (s *sheet) boneAround(t *tooth, depth float64) float64 {
	center, bordered := along(t.tip, t.axis, depth), 0.0
	directions := ring(r3.Vec{}, t.axis, 1)
	for _, direction := range directions {
		surface, _ := s.walk(center, direction, 8, func(p anatomy.Part) bool { return p < anatomy.UpperTooth })
		if _, ok := s.walk(along(center, direction, surface), direction, 1.5, isBone); ok {
			bordered++
		}
	}
	return bordered / float64(len(directions))
}

// periodontium measures how far the bone lies below the necks of the erupted teeth.
func (s *sheet) periodontium() {
	const mostLoss, leastTeeth = 3.6, 4
	var losses []float64
	for _, t := range s.teeth {
		if t.Cut || t.sunk > mostSunk {
			continue
		}
		depth := t.crownHeight() - 2
		for depth < t.length && s.boneAround(t, depth) < 0.4 {
			depth += 0.35
		}
		losses = append(losses, depth-t.crownHeight())
	}
	if len(losses) >= leastTeeth {
		if loss := quantile(losses, 0.5); loss > mostLoss {
			s.add(evidence.Finding{Label: evidence.Periodontitis, Confidence: margin(loss, mostLoss, 0.6)})
		}
	}
	s.conclude(len(losses) >= leastTeeth, "too few whole teeth in view", evidence.Periodontitis)
}
