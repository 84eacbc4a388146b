package findings

import (
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A tooth is a numbered natural tooth, with what several detectors need to know of it.
type tooth struct {
	*anatomy.Object
	number     evidence.FDI
	confidence float64
	points     []r3.Vec
	axis, tip  r3.Vec // the axis points from the crown to the apex
	hasAxis    bool   // if not, it is taken to stand upright
	length     float64
	dentine    float64 // its calibrated grey value
	// sunk is how far the tooth falls short of its neighbours' bite, or NaN if it has none.
	sunk float64
}

func (s *sheet) measureTeeth() {
	for _, number := range evidence.Positions() {
		if site := s.Sites[number]; site.State == evidence.Present {
			t := &tooth{Object: site.Object, number: number, confidence: site.Confidence, points: s.Points(site.Object.Voxels)}
			if t.Reading != nil {
				t.axis, t.hasAxis = t.Reading.Axis()
			}
			if t.dentine = s.dentineOf(t); !t.hasAxis {
				t.axis = s.BiteNormal(t.Upper)
			}
			from, to := geom.Reach(t.points, t.Center, t.axis)
			t.tip, t.length = geom.Along(t.Center, t.axis, from), to-from
			s.teeth = append(s.teeth, t)
		}
	}
	for _, t := range s.teeth {
		t.sunk = s.shortOfBite(t)
	}
}

// dentineOf takes the tooth's own level, within what the scan's hard tissue makes likely. A tooth that is cut or mostly
// metal has little dentine.
func (s *sheet) dentineOf(t *tooth) float64 {
	hard := s.Grey.Hard()
	return min(max(list.Quantile(s.greys(t.Voxels), 0.45), 0.7*hard), 1.2*hard)
}

// shortOfBite compares a tooth's highest point with those of the teeth around it.
func (s *sheet) shortOfBite(t *tooth) float64 {
	up := r3.Scale(-1, s.BiteNormal(t.Upper))
	top := func(t *tooth) float64 {
		heights := make([]float64, len(t.points))
		for i, p := range t.points {
			heights[i] = r3.Dot(p, up)
		}
		return list.Quantile(heights, 0.98)
	}
	var tops []float64
	for _, other := range s.teeth {
		if other != t && other.Upper == t.Upper && geom.Distance(other.Center, t.Center) < 26 {
			tops = append(tops, top(other))
		}
	}
	if len(tops) == 0 {
		return math.NaN()
	}
	return list.Quantile(tops, 0.6) - top(t)
}

// readTeeth returns the teeth that the tooth network has outlined, and leaves some labels open at the others.
func (s *sheet) readTeeth(labels ...evidence.Label) []*tooth {
	return list.Filter(s.teeth, func(t *tooth) bool {
		for _, label := range labels {
			if t.Reading == nil {
				s.leaveOpen(label, t.number, "", notOutlined)
			}
		}
		return t.Reading != nil
	})
}

// crownHeight is the mean for the tooth's position, in millimetres.
func (t *tooth) crownHeight() float64 {
	return [8]float64{9.6, 9.2, 10.2, 8.2, 7.7, 7.2, 7, 6.8}[t.number.FromMidline()-1]
}

func (t *tooth) depthOf(p r3.Vec) float64 { return r3.Dot(r3.Sub(p, t.tip), t.axis) }

func (t *tooth) finding(label evidence.Label, sure float64, at r3.Vec) evidence.Finding {
	return evidence.Finding{Label: label, Tooth: t.number, Confidence: sure * t.confidence, At: point(at)}
}

// buccal is the level direction from a position toward the cheek or the lip.
func (s *sheet) buccal(number evidence.FDI) r3.Vec {
	distal := s.Sites[number].Distal
	if number.Side() == evidence.Left {
		return r3.Vec{X: distal.Y, Y: -distal.X}
	}
	return r3.Vec{X: -distal.Y, Y: distal.X}
}

func (s *sheet) voxelsOf(object *anatomy.Object, part anatomy.Part) []int {
	return list.Filter(object.Voxels, func(o int) bool { return s.Parts[o] == part })
}
