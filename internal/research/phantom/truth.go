package phantom

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// The limits that make a measurement a finding, in millimetres.
const (
	closeToCanal = 2.0
	lowRidge     = 10.0 // bone above the canal or below the sinus
	veryLowRidge = 5.0
	lostBone     = 4.0 // from a tooth's neck to the crest
)

// Truth returns the record that a faultless analysis of a scan over this grid would give.
func (p *Phantom) Truth(grid volume.Grid) evidence.Record {
	t := truth{p, grid, evidence.Record{
		Schema: evidence.Schema,
		Model: evidence.Model{
			Name: "phantom", Version: fmt.Sprint(p.seed),
			Validation: "This is the known truth of a synthetic scan.",
		},
		Teeth: map[evidence.FDI]evidence.Tooth{},
	}}
	t.record.Canals = p.centerlines(t.sees)
	t.coverage()
	for _, j := range p.jaws() {
		for _, s := range j.sites {
			t.site(j, s)
		}
		t.extras(j)
	}
	for _, l := range p.lesions {
		t.lesion(l)
	}
	for i, side := range []evidence.Side{evidence.Right, evidence.Left} {
		s := p.sinuses[i]
		if at := p.upper.pose.outward(vec(24.5*sides[i], 33, s.floor+4)); s.lining > 0 && t.sees(at) {
			t.add(evidence.Finding{
				Label: evidence.SinusPathology, Side: side, At: point(at),
				Measurements: map[string]float64{evidence.ThicknessMM: s.lining},
			})
		}
		course := map[bool]string{true: "lingual", false: "buccal"}[p.canals[i].lingual]
		if t.sees(p.lower.pose.outward(p.canals[i].molars)) && p.showsCanal(p.canals[i].molars) {
			t.add(evidence.Finding{Label: evidence.Label(fmt.Sprintf("%s_IAC_predominantly_%s", side, course)), Side: side})
		}
	}
	t.state(evidence.Periodontitis, p.periodontal)
	t.state(evidence.PoorQuality, p.moved)
	return evidence.Project(t.record)
}

type truth struct {
	*Phantom
	grid   volume.Grid
	record evidence.Record
}

func (t *truth) sees(p r3.Vec) bool {
	_, ok := t.grid.Locate(p)
	return ok
}

func (t *truth) add(f evidence.Finding) {
	f.ID, f.Confidence, f.Source = fmt.Sprint("f", len(t.record.Findings)+1), 1, evidence.Measured
	t.record.Findings = append(t.record.Findings, f)
}

// state adds a finding about the whole scan, once.
func (t *truth) state(label evidence.Label, holds bool) {
	for _, f := range t.record.Findings {
		holds = holds && f.Label != label
	}
	if holds {
		t.add(evidence.Finding{Label: label})
	}
}

func (t *truth) coverage() {
	var ridge, apices, sinuses, condyles int
	count := func(n *int, p r3.Vec) {
		if t.sees(p) {
			*n++
		}
	}
	for _, s := range t.upper.sites {
		count(&ridge, t.upper.pose.outward(vec(s.socket.X, s.socket.Y, s.crest+2)))
		count(&apices, t.upper.pose.outward(vec(s.socket.X, s.socket.Y, 24)))
	}
	for i, side := range sides {
		count(&sinuses, t.upper.pose.outward(vec(24.5*side, 33, t.sinuses[i].floor+2)))
		head := t.lower.condyle(side)
		count(&condyles, t.lower.pose.outward(r3.Scale(0.5, r3.Add(head.low, head.high))))
	}
	t.state(evidence.MaxillaNotIncluded, ridge == 0)
	t.state(evidence.MaxillaPartiallyIncluded, ridge > 0 && apices < len(t.upper.sites))
	t.state(evidence.SinusesNotIncluded, sinuses == 0)
	t.state(evidence.CondylesNotIncluded, condyles == 0)
}

func (t *truth) site(j *jaw, s *site) {
	frame, socket := j.pose.holding(s.pose), j.pose.outward(s.socket)
	if !t.sees(socket) {
		t.record.Teeth[s.number] = evidence.Tooth{State: evidence.NotAssessed, Reason: "outside the field of view"}
		return
	}
	type values = map[string]float64
	add := func(holds bool, label evidence.Label, at r3.Vec, measurements values) {
		if holds {
			t.add(evidence.Finding{Label: label, Tooth: s.number, At: point(at), Measurements: measurements})
		}
	}
	inCrown, center := frame.outward(r3.Vec{Z: s.form.crown / 2}), frame.outward(r3.Vec{Z: 0.42 * s.form.length})
	if s.kind.natural() {
		t.record.Teeth[s.number] = evidence.Tooth{State: evidence.Present, Confidence: 1, Center: point(center)}
	} else {
		t.record.Teeth[s.number] = evidence.Tooth{State: evidence.Absent, Confidence: 1}
		add(true, evidence.Missing, socket, t.ridge(j, s))
	}
	add(s.kind == implant, evidence.Implant, frame.outward(r3.Vec{Z: s.platform() + s.screw.length/2}),
		values{evidence.LengthMM: s.screw.length, evidence.DiameterMM: s.screw.diameter})
	add(s.crowned, evidence.Crown, inCrown, nil)
	add(s.filled, evidence.Restoration, inCrown, nil)
	add(s.rootFilled, evidence.EndodonticTreatment, socket, values{evidence.ApexGapMM: canalEnd})
	add(s.kind == impacted, evidence.Impacted, center, values{
		evidence.AngleDeg: math.Acos(math.Abs(s.pose.axes[2].Z)) * 180 / math.Pi,
	})
	if s.kind == impacted && s.number.ThirdMolar() {
		t.record.Findings[len(t.record.Findings)-1].Details = t.details(j, s)
	}
	loss, neck := s.boneLoss(j), frame.outward(r3.Vec{Z: s.form.crown})
	add(s.kind == erupted && loss > lostBone, evidence.BoneLoss, neck, values{evidence.BoneLossMM: loss})
	add(s.post, evidence.Post, frame.outward(s.form.postCenter(0.2)), nil)
	add(s.bracket, evidence.Appliance, frame.outward(s.form.bracketPlace()), nil)
	add(s.template, evidence.RootlessTooth, inCrown, nil)
	add(s.decayed, evidence.Caries, inCrown, nil)
	add(s.kind == remnant, evidence.RootRemnant, socket, nil)
	add(s.fractured, evidence.RootFracture, socket, nil)
	if s.bridge != nil {
		first, last := s.bridge[0], s.bridge[len(s.bridge)-1]
		add(true, evidence.ProsthesisRelated, inCrown, values{
			evidence.SpanMM: last.along - first.along + (first.form.width+last.form.width)/2,
		})
	}
	if j.upper || !s.kind.natural() {
		return
	}
	if distance, at := t.toCanal(s.pose, s.solid()); distance <= closeToCanal {
		add(true, evidence.ToothCloseToCanal, at, values{evidence.DistanceMM: distance})
		if s.number.ThirdMolar() {
			label := evidence.Label(fmt.Sprintf("%d_close_to_%s_IAC", s.number, s.number.Side()))
			t.add(evidence.Finding{
				Label: label, Side: s.number.Side(), At: point(at), Measurements: values{evidence.DistanceMM: distance},
			})
		}
	}
}

// boneLoss is the greater of the distances from a tooth's neck to the bone on its mesial and distal sides.
// Beside a gap the bone falls away.
func (s *site) boneLoss(j *jaw) (greatest float64) {
	for _, distal := range sides {
		aside := distal * s.form.width / 2 * crownWidth.at(1)
		neck := s.pose.outward(vec(aside, 0, s.form.crown))
		crest := min(j.crest.at(s.along+aside*math.Copysign(1, s.along)), s.crest+socketRim)
		greatest = max(greatest, crest-neck.Z*j.rootward())
	}
	return greatest
}

// extras states the supernumerary teeth. A child's primary teeth are not retained ones.
func (t *truth) extras(j *jaw) {
	for _, s := range j.extras {
		at := j.pose.holding(s.pose).outward(r3.Vec{Z: 0.42 * s.form.length})
		side := map[bool]evidence.Side{true: evidence.Left, false: evidence.Right}[s.along > 0]
		if !s.primary && t.sees(at) {
			t.add(evidence.Finding{Label: evidence.ExtraTooth, Side: side, At: point(at)})
		}
	}
}

// ridge measures the bone at a gap between the second premolar and the second molar, and notes atrophy.
func (t *truth) ridge(j *jaw, s *site) map[string]float64 {
	if position := s.number.FromMidline(); position < 5 || position > 7 || s.kind == implant {
		return nil
	}
	side := int(math.Copysign(0.5, s.along) + 0.5)
	crest, height, atrophy := j.middle(s.along, s.crest, 0), math.Inf(1), evidence.AtrophyMandible
	if j.upper {
		atrophy = evidence.AtrophyMaxilla
		for h := 20.0; h >= 0; h -= 0.1 {
			if t.sinuses[side].depth(r3.Add(crest, r3.Vec{Z: h})) > 0 {
				height = h
			}
		}
	} else {
		height = -union(t.canals[side].pieces()...).depth(crest)
	}
	if math.IsInf(height, 1) {
		return nil
	}
	t.state(atrophy, height < lowRidge)
	t.state(evidence.AtrophySevere, height < veryLowRidge)
	return map[string]float64{evidence.BoneHeightMM: height}
}

func (t *truth) lesion(l lesion) {
	at := l.jaw.pose.outward(l.center)
	if !t.sees(at) {
		return
	}
	size := map[string]float64{evidence.SizeMM: 2 * l.radius}
	if l.sclerotic {
		t.add(evidence.Finding{Label: evidence.OsteoscleroticLesion, At: point(at), Measurements: size})
		return
	}
	t.add(evidence.Finding{Label: evidence.OsteolyticLesion, At: point(at), Measurements: size})
	if l.site != nil {
		t.add(evidence.Finding{Label: evidence.LesionRelated, Tooth: l.site.number, At: point(at), Measurements: size})
	}
	if l.jaw.upper {
		return
	}
	if distance, _ := t.toCanal(upright, ball(l.center, l.radius)); distance <= closeToCanal {
		t.add(evidence.Finding{
			Label: evidence.LesionCloseToCanal, At: point(at), Measurements: map[string]float64{evidence.DistanceMM: distance},
		})
	}
}

// toCanal returns the least distance from a solid in the mandible to either canal, and where it is.
func (t *truth) toCanal(frame pose, s solid) (distance float64, at r3.Vec) {
	const step = 0.25
	var near []solid
	for _, c := range t.canals {
		for _, piece := range c.pieces() {
			q := frame.inward(piece.low)
			if r3.Norm(r3.Sub(q, lower(higher(q, s.low), s.high))) < closeToCanal+2*r3.Norm(r3.Sub(piece.high, piece.low)) {
				near = append(near, piece)
			}
		}
	}
	distance = math.Inf(1)
	if near == nil {
		return distance, at
	}
	canal := union(near...)
	size := r3.Scale(1/step, r3.Sub(s.high, s.low))
	c := canvas{Grid: volume.Aligned([3]int{int(size.X), int(size.Y), int(size.Z)}, s.low, step)}
	c.visit(upright, s, func(_ int, q r3.Vec, depth float64) {
		if depth > step {
			return
		}
		if d := max(0, -canal.depth(frame.outward(q))); d < distance {
			distance, at = d, t.lower.pose.holding(frame).outward(q)
		}
	})
	return distance, at
}
