package findings

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/list"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// mostLoss is the greatest distance from a tooth's neck to the bone, in millimetres, that is not called bone loss.
// Up to 2 mm are healthy, and either end may be misplaced by a millimetre.
const mostLoss = 4.0

// periodontium measures how far the bone lies below the neck of each erupted tooth, and calls the loss
// periodontitis if half of the teeth have it.
func (s *sheet) periodontium() {
	const leastTeeth = 4
	// In large voxels the thin crest between two teeth is lost, so only the median over many teeth can be trusted.
	spacing := s.Scan.Spacing()
	coarse := slices.Max(spacing[:]) > 0.55
	var losses []float64
	for _, t := range s.readTeeth(evidence.BoneLoss) {
		if t.Cut || t.sunk > mostSunk || t.lacksCrown() || degrees(t.axis, s.BiteNormal(t.Upper)) > mostTilted {
			continue
		}
		loss := s.boneLoss(t)
		if !loss.given() {
			s.leaveOpen(evidence.BoneLoss, t.number, "", loss.withheld)
			continue
		}
		if losses = append(losses, loss.value); round(loss.value, 10) > mostLoss && !coarse {
			s.add(t.finding(evidence.BoneLoss, margin(loss.value, mostLoss, 0.6), loss.ends[1]), loss)
		}
	}
	if len(losses) >= leastTeeth {
		if loss := list.Quantile(losses, 0.5); loss > mostLoss {
			s.add(evidence.Finding{Label: evidence.Periodontitis, Confidence: margin(loss, mostLoss, 0.6)})
		}
	}
	s.conclude(len(losses) >= leastTeeth, "too few whole teeth in view", evidence.Periodontitis)
	s.conclude(len(losses) > 0 && !coarse, "voxels too large, or no whole tooth in view", evidence.BoneLoss)
}

// boneLoss is the greater of the losses on a tooth's mesial and distal sides. The plates on its other two sides are
// often too thin to see.
func (s *sheet) boneLoss(t *tooth) measure {
	across := r3.Unit(r3.Cross(t.axis, s.Sites[t.number].Distal))
	distal, greatest := r3.Cross(across, t.axis), withheld(evidence.BoneLossMM, "crest not clear")
	for _, sign := range []float64{-1, 1} {
		var losses []measure
		// The middle of three neighbouring lines is steadier than one.
		for _, aside := range []float64{-0.8, 0, 0.8} {
			if loss := t.lossToward(r3.Scale(sign, distal), r3.Scale(aside, across)); loss.given() {
				losses = append(losses, loss)
			}
		}
		if len(losses) == 3 {
			slices.SortFunc(losses, func(a, b measure) int { return cmp.Compare(a.value, b.value) })
			if !greatest.given() || losses[1].value > greatest.value {
				greatest = losses[1]
			}
		}
	}
	return greatest
}

// lossToward goes down one side of a tooth, from where its root begins to where bone first lies beside it.
func (t *tooth) lossToward(side, aside r3.Vec) measure {
	const step, widest, ligament = 0.15, 7.5, 0.9
	r := t.Reading
	var neck *r3.Vec
	for depth := 2.0; depth < t.length; depth += step {
		middle, radius := r3.Add(geom.Along(t.tip, t.axis, depth), aside), widest
		for radius > -2 && !r.Holds(fine.Whole, geom.Along(middle, side, radius)) {
			radius -= step
		}
		wall := geom.Along(middle, side, radius)
		switch inside := geom.Along(wall, side, -0.5); {
		case radius <= -2:
		case neck == nil && 2*r.Share(fine.Root, inside) > r.Share(fine.Whole, inside):
			neck = &wall
		case neck != nil && max(r.Share(fine.Bone, geom.Along(wall, side, ligament/2)),
			r.Share(fine.Bone, geom.Along(wall, side, ligament))) > 0.35:
			return length(evidence.BoneLossMM, *neck, wall).on(fineCell)
		}
	}
	return measure{}
}
