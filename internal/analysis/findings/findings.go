// Package findings derives the evidence record from a scan's anatomy and grey values.
package findings

import (
	"fmt"
	"math"
	"slices"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/list"
	"dentinel/pipeline/evidence"
)

// Policy says which labels may be stated. Any other is listed as not assessed.
type Policy struct {
	Asserts []evidence.Label // as findings
	Denies  []evidence.Label // as negatives too
	// Revise, unless nil, may change the detectors' record before the two lists apply.
	Revise func(evidence.Record) evidence.Record
}

// The reasons for which a label is not assessed.
const (
	blurred     = "motion artefact"
	streaked    = "metal artefact"
	notOutlined = "tooth not outlined"
	outOfView   = anatomy.OutOfView
	likeRoot    = "may be a retained root"
	untraced    = "canal not traced"
	unseen      = "canal not seen there"
	implausible = "implausible size"
)

// A sheet is a record in the making.
type sheet struct {
	*anatomy.Anatomy
	teeth  []*tooth
	moved  []evidence.FDI // the positions of each jaw that moved during the scan
	record evidence.Record
}

// Derive runs the detectors. The record is not yet projected.
func Derive(a *anatomy.Anatomy, policy Policy) evidence.Record {
	s := &sheet{
		Anatomy: a, record: evidence.Record{
			Schema: evidence.Schema, Teeth: map[evidence.FDI]evidence.Tooth{}, Canals: a.Centerlines,
		},
	}
	s.measureTeeth()
	for _, detect := range []func(){
		s.coverage, s.quality, s.implants, s.positions, s.bridges, s.dentalWork, s.eruption,
		s.extraTeeth, s.periodontium, s.lesions, s.islands, s.sinuses, s.nearCanals, s.courses,
	} {
		detect()
	}
	// These take most of the time, and are seldom on.
	if slices.Contains(policy.Asserts, evidence.Caries) || slices.Contains(policy.Asserts, evidence.RootFracture) {
		s.damage()
	}
	if policy.Revise != nil {
		s.record = policy.Revise(s.record)
	}
	s.withholdBlurred()
	return policy.apply(s.record)
}

// apply leaves each label asserted, denied or not assessed, and numbers the findings.
func (p Policy) apply(r evidence.Record) evidence.Record {
	off := func(label evidence.Label) bool { return !slices.Contains(p.Asserts, label) }
	r.Findings = slices.DeleteFunc(r.Findings, func(f evidence.Finding) bool { return off(f.Label) })
	r.Removed = slices.DeleteFunc(r.Removed, func(gone evidence.Removal) bool { return off(gone.Finding.Label) })
	r.NotAssessed = slices.DeleteFunc(r.NotAssessed, func(u evidence.Unassessed) bool { return off(u.Label) })
	r.Negatives = slices.DeleteFunc(r.Negatives, func(n evidence.Negative) bool {
		if !off(n.Label) && !slices.Contains(p.Denies, n.Label) {
			r.NotAssessed = append(r.NotAssessed, evidence.Unassessed{
				Label: n.Label, Tooth: n.Tooth, Side: n.Side, Reason: evidence.NotRuledOut,
			})
		}
		return off(n.Label) || !slices.Contains(p.Denies, n.Label)
	})
	for _, label := range evidence.Labels() {
		if off(label) {
			r.NotAssessed = append(r.NotAssessed, evidence.Unassessed{Label: label, Reason: evidence.SwitchedOff})
		}
	}
	for i := range r.Findings {
		r.Findings[i].ID = fmt.Sprint("f", i+1)
	}
	return r
}

// add records a finding with its measures, unless one of them is impossible.
// It then lists the finding as removed and its label as not assessed, and returns false.
func (s *sheet) add(f evidence.Finding, measures ...measure) bool {
	f.Source, f.Confidence = evidence.Measured, confidence(f.Confidence)
	f = s.measured(f, measures)
	if slices.ContainsFunc(measures, measure.impossible) {
		s.record.Removed = append(s.record.Removed, evidence.Removal{Finding: f, Rule: "anatomy rules out its size"})
		s.leaveOpen(f.Label, f.Tooth, f.Side, implausible)
		return false
	}
	s.record.Findings = append(s.record.Findings, f)
	return true
}

func (s *sheet) found(label evidence.Label) bool {
	return slices.ContainsFunc(s.record.Findings, func(f evidence.Finding) bool { return f.Label == label })
}

func (s *sheet) deny(label evidence.Label, side evidence.Side) {
	s.record.Negatives = append(s.record.Negatives, evidence.Negative{Label: label, Side: side})
}

func (s *sheet) leaveOpen(label evidence.Label, number evidence.FDI, side evidence.Side, reason string) {
	s.record.NotAssessed = append(s.record.NotAssessed, evidence.Unassessed{
		Label: label, Tooth: number, Side: side, Reason: reason,
	})
}

// conclude settles labels that were looked for: what was not found is denied, if there was anything to look at.
func (s *sheet) conclude(looked bool, otherwise string, labels ...evidence.Label) {
	for _, label := range labels {
		open := list.Filter(s.record.NotAssessed, func(u evidence.Unassessed) bool { return u.Label == label })
		switch {
		case s.found(label) || slices.ContainsFunc(open, func(u evidence.Unassessed) bool { return u.Tooth == 0 }):
		case len(open) > 0:
			// A denial would cover those teeth too.
			s.leaveOpen(label, 0, "", evidence.NotRuledOut)
		case looked:
			s.deny(label, "")
		default:
			s.leaveOpen(label, 0, "", otherwise)
		}
	}
}

// margin turns how far a measurement lies past its threshold, in units of its error, into a confidence.
func margin(value, threshold, deviation float64) float64 {
	return 1 / (1 + math.Exp(-math.Abs(value-threshold)/deviation))
}

// confidence never reaches certainty.
func confidence(chance float64) float64 { return min(round(chance, 100), 0.99) }

var sides = []evidence.Side{evidence.Right, evidence.Left}
