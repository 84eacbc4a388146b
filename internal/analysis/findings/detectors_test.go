package findings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
	fine "dentinel/internal/analysis/tooth"
	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

type values = map[string]float64

// want gives each finding's measurements, under its label with its tooth or side.
type want = map[string]values

func derive(a *anatomy.Anatomy) evidence.Record {
	return Derive(a, Policy{Asserts: evidence.Labels(), Denies: evidence.Labels()})
}

func key(label evidence.Label, tooth evidence.FDI, side evidence.Side) string {
	if tooth != 0 {
		return fmt.Sprint(label, " ", tooth)
	}
	return strings.TrimSpace(fmt.Sprint(label, " ", side))
}

func find(r evidence.Record, name string) (evidence.Finding, bool) {
	i := slices.IndexFunc(r.Findings, func(f evidence.Finding) bool { return key(f.Label, f.Tooth, f.Side) == name })
	if i < 0 {
		return evidence.Finding{}, false
	}
	return r.Findings[i], true
}

// reasonFor returns why a label was not assessed at a tooth or side, or "".
func reasonFor(r evidence.Record, name string) string {
	for _, u := range r.NotAssessed {
		if key(u.Label, u.Tooth, u.Side) == name {
			return u.Reason
		}
	}
	return ""
}

// usual are the findings of a mouth with 28 sound teeth.
var usual = []string{
	"missing 18", "missing 28", "missing 38", "missing 48", "mandibular_condyles_not_included",
	"left_IAC_predominantly_lingual left", "right_IAC_predominantly_buccal right",
}

// check fails unless a record has the wanted findings and no others but the usual, each with the wanted measurements.
func check(t *testing.T, r evidence.Record, wanted want) {
	t.Helper()
	for _, f := range r.Findings {
		name := key(f.Label, f.Tooth, f.Side)
		if _, ok := wanted[name]; !ok && !slices.Contains(usual, name) {
			t.Errorf("false %s %v", name, f.Measurements)
		}
		for measurement, value := range f.Measurements {
			ends, has := f.Calipers[measurement]
			apart := geom.Distance(r3.Vec{X: ends[0][0], Y: ends[0][1], Z: ends[0][2]},
				r3.Vec{X: ends[1][0], Y: ends[1][1], Z: ends[1][2]})
			if isLength := measurement != evidence.AngleDeg && measurement != evidence.ResolutionMM; has != isLength ||
				has && math.Abs(apart-value) > 0.07 {
				t.Errorf("%s: %s is %v, and its caliper %v", name, measurement, value, ends)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		f, ok := find(r, name)
		if !ok {
			t.Errorf("no %s", name)
		}
		for measurement, truth := range wanted[name] {
			// That is less than a third of the segmenter's voxel, so only the scan's own can give it.
			tolerance := 0.21
			if measurement == evidence.AngleDeg {
				tolerance = 3
			} else if measurement == evidence.GapLengthMM {
				tolerance = fineCell
			} else if f.Measurements[evidence.ResolutionMM] == fineCell {
				tolerance = fineCell * 2 / 3
			}
			if got, has := f.Measurements[measurement]; ok && (!has || math.Abs(got-truth) > tolerance) {
				t.Errorf("%s: %s is %v, want %v (withheld: %v)", name, measurement, got, truth, f.Withheld)
			}
		}
	}
}

func TestEachDetectorAgainstKnownTruth(t *testing.T) {
	const height, width, distance = evidence.BoneHeightMM, evidence.BoneWidthMM, evidence.DistanceMM
	everyUsual := want{}
	for _, name := range usual {
		everyUsual[name] = nil
	}
	lossEverywhere := want{"periodontitis_present": nil}
	for _, number := range evidence.Positions() {
		if !number.ThirdMolar() {
			lossEverywhere[key(evidence.BoneLoss, number, "")] = values{evidence.BoneLossMM: 7.5}
		}
	}
	for name, c := range map[string]struct {
		without []evidence.FDI
		change  func(*mouth)
		want    want
	}{
		"a sound mouth": {want: everyUsual},
		"gaps": {
			without: []evidence.FDI{16, 36, 41},
			want: want{
				"missing 16": {height: floorDepth - crestDepth, width: 2 * halfRidge, evidence.ResolutionMM: voxel},
				"missing 36": {
					height: canalDepth - canalRadius - crestDepth, width: 2 * halfRidge, evidence.BoneWidth7MM: 2 * halfRidge,
					evidence.GapLengthMM: geom.Distance(at(35, 0), at(37, 0)) - toothRadius(35) - toothRadius(37),
				},
				"missing 41": {width: 2 * halfRidge},
			},
		},
		"a low ridge over the right canal": {
			without: []evidence.FDI{44, 45, 46, 47, 36},
			change:  func(m *mouth) { m.setCanal(evidence.Right, 18.3) },
			want: want{
				"missing 44": nil, "missing 45": {height: 7.8}, "missing 46": {height: 7.8}, "missing 47": {height: 7.8},
				"missing 36": {height: 15.5}, "atrophy_mandible": {height: 7.8},
			},
		},
		"a very low ridge under the left sinus, with a thin lining": {
			without: []evidence.FDI{26, 27},
			change: func(m *mouth) {
				m.setFloor(evidence.Left, 13.2)
				m.shade(sinus(evidence.Left, 13.2, 15), softGrey)
			},
			want: want{
				"missing 26": {height: 4.2}, "missing 27": {height: 4.2}, "atrophy_maxilla": {height: 4.2},
				"atrophy_severe": {height: 4.2},
			},
		},
		"an implant with an abutment": {
			without: []evidence.FDI{46},
			change:  func(m *mouth) { m.draw(cylinder(at(46, 6), at(46, 20.3), 2.05), metalGrey, anatomy.Fixture, 46) },
			want: want{"missing 46": nil, "implant 46": {
				evidence.LengthMM: 11.3, evidence.WholeLengthMM: 14.3, evidence.DiameterMM: 4.1, distance: 4.2,
			}},
		},
		"a tilted implant under a crown": {
			without: []evidence.FDI{26},
			change: func(m *mouth) {
				axis := r3.Vec{Y: 0.28, Z: 0.96}
				m.draw(cylinder(geom.Along(at(26, 9), axis, -1), geom.Along(at(26, 9), axis, 10), 1.75), metalGrey,
					anatomy.Fixture, 26)
				m.draw(cylinder(geom.Along(at(26, 9), axis, -7), geom.Along(at(26, 9), axis, -1), 3.5), metalGrey,
					anatomy.CrownCap, 26)
			},
			want: want{
				"missing 26": nil, "crown 26": nil,
				"implant 26": {evidence.LengthMM: 10, evidence.WholeLengthMM: 11, evidence.DiameterMM: 3.5},
			},
		},
		"a bridge": {
			without: []evidence.FDI{37},
			change: func(m *mouth) {
				m.addTooth(38, at(38, 0.5), at(38, apexDepth))
				for number, part := range map[evidence.FDI]anatomy.Part{
					36: anatomy.CrownCap, 37: anatomy.PonticBody, 38: anatomy.CrownCap,
				} {
					m.draw(cylinder(at(number, 0.5), at(number, 7.5), 4.3), metalGrey, part, number)
				}
			},
			want: want{
				"missing 37": {height: 15.5}, "crown 36": nil, "crown 38": nil, "prosthesis_related 36": {evidence.SpanMM: 30.6},
				"prosthesis_related 37": {evidence.SpanMM: 30.6}, "prosthesis_related 38": {evidence.SpanMM: 30.6},
			},
		},
		"a crown, a filling and a root filling": {
			change: func(m *mouth) {
				m.draw(cylinder(at(17, 0.5), at(17, 7), 4.2), metalGrey, anatomy.CrownCap, 17)
				m.draw(ball(at(26, 3), 2), metalGrey, anatomy.Filling, 26)
				m.draw(rod(at(47, 9), at(47, 17), 0.8), 3000, anatomy.RootFilling, 47)
			},
			want: want{"crown 17": nil, "restoration 26": nil, "endodontic_treatment 47": {evidence.ApexGapMM: 2.2}},
		},
		"a post, over a root filling that reaches the apex": {
			change: func(m *mouth) {
				m.draw(rod(at(24, 14), at(24, 19.5), 0.6), 3000, anatomy.RootFilling, 24)
				m.shade(rod(at(24, 5), at(24, 13), 0.9), metalGrey)
				m.mark(rod(at(24, 5), at(24, 13), 0.9), 24, fine.Whole, fine.Root, fine.Post)
			},
			want: want{"post 24": nil, "endodontic_treatment 24": {evidence.ApexGapMM: 0}},
		},
		"a scan template": {
			without: []evidence.FDI{35, 36},
			change: func(m *mouth) {
				m.draw(cylinder(at(35, 0.5), at(35, 7), 3), cortexGrey, anatomy.PonticBody, 35)
				m.draw(cylinder(at(36, 0.5), at(36, 7), 4.2), cortexGrey, anatomy.PonticBody, 36)
				m.draw(cylinder(at(37, 0.5), at(37, 7), 4.2), metalGrey, anatomy.CrownCap, 37)
			},
			want: want{
				"missing 35": {height: 15.5}, "missing 36": {height: 15.5}, "rootless_tooth 35": nil, "rootless_tooth 36": nil,
				"crown 37": nil,
			},
		},
		"brackets on three upper teeth, and something like one on a lower tooth": {
			change: func(m *mouth) {
				for number, along := range map[evidence.FDI]float64{12: -9, 11: -3, 21: 3, 33: 15} {
					m.mark(ball(onArch(along, 3.6, 4*rootward(number.Upper()).Z), 1.3), 0, fine.Appliance)
				}
			},
			want: want{"orthodontic_appliance 12": nil, "orthodontic_appliance 11": nil, "orthodontic_appliance 21": nil},
		},
		"bone lost around one tooth": {
			without: []evidence.FDI{46},
			change: func(m *mouth) {
				m.draw(cylinder(at(46, 0), at(46, 13.5), 5.5), softGrey, anatomy.Nothing, 0)
				m.addTooth(46, at(46, 0.5), at(46, apexDepth))
			},
			want: want{"bone_loss 46": {evidence.BoneLossMM: 6}},
		},
		"a third molar on its side, on the canal": {
			change: func(m *mouth) {
				tip := r3.Add(at(38, 13), r3.Vec{Y: -5})
				m.addTooth(38, tip, geom.Along(tip, r3.Vec{Y: math.Sin(70 * math.Pi / 180), Z: -math.Cos(70 * math.Pi / 180)}, 20))
				m.setCanal(evidence.Left, 24.5)
			},
			want: want{
				"impacted_or_disodontiasis 38": {evidence.AngleDeg: 70},
				"any_tooth_close_to_IAC 38":    {distance: 1.05}, "38_close_to_left_IAC left": {distance: 1.05},
			},
		},
		"a buried canine": {
			without: []evidence.FDI{13},
			change:  func(m *mouth) { m.addTooth(13, at(13, 10), at(13, 28)) },
			want:    want{"impacted_or_disodontiasis 13": {evidence.AngleDeg: 0}},
		},
		"the shell of a primary molar over a buried premolar": {
			without: []evidence.FDI{45},
			change: func(m *mouth) {
				m.addTooth(45, r3.Add(at(45, 11), r3.Vec{X: 5}), r3.Add(at(45, 22), r3.Vec{X: 5}))
				m.shade(cylinder(at(45, 3), at(45, 7), 2.4), enamelGrey)
				m.shade(cylinder(at(45, 2), at(45, 6), 1.4), softGrey)
				m.setCanal(evidence.Right, 30)
			},
			want: want{"impacted_or_disodontiasis 45": nil, "extra_tooth right": nil},
		},
		"a long root": {
			change: func(m *mouth) { m.addTooth(46, at(46, 0.5), at(46, 23.3)) },
			want:   want{"any_tooth_close_to_IAC 46": {distance: 1.2}},
		},
		"a retained root": {
			without: []evidence.FDI{35},
			change: func(m *mouth) {
				m.draw(rod(at(35, 10), at(35, 18), 2), dentineGrey, anatomy.LowerTooth, 35)
				m.mark(rod(at(35, 10), at(35, 18), 2), 35, fine.Whole, fine.Root)
			},
			want: want{"root_remnant 35": nil},
		},
		"bone lost around every tooth": {
			without: evidence.Positions(),
			change: func(m *mouth) {
				m.draw(jawBone(-15, 15, halfRidge+1), softGrey, anatomy.Nothing, 0)
				m.addTeeth()
			},
			want: lossEverywhere,
		},
		"a lesion at an apex, near the canal": {
			change: func(m *mouth) {
				m.setCanal(evidence.Right, 28)
				m.draw(rod(at(46, 20.5), at(46, 22.5), 2.8), softGrey, anatomy.Lesion, 0)
			},
			want: want{
				"osteolytic_lesion_present right": {evidence.SizeMM: 7.6}, "lesion_related 46": {evidence.SizeMM: 7.6},
				"lesion_close_to_IAC right": {distance: 1.2},
			},
		},
		"a large lesion that reaches a neighbour's root": {
			change: func(m *mouth) {
				m.draw(ball(at(41, 20), 5), softGrey, anatomy.Lesion, 0)
				m.addTeeth()
			},
			want: want{"osteolytic_lesion_present right": nil, "lesion_related 41": {evidence.SizeMM: 10}},
		},
		"a dense island": {
			change: func(m *mouth) { m.mark(rod(at(33, 24), at(33, 25), 2.9), 0, fine.Bone, fine.Island) },
			want:   want{"osteosclerotic_lesion_present left": {evidence.SizeMM: 6.8}},
		},
		"fluid in the right sinus": {
			change: func(m *mouth) { m.shade(sinus(evidence.Right, floorDepth, 33), softGrey) },
			want:   want{"sinus_pathology_present right": {evidence.ThicknessMM: 10}},
		},
		"a cavity and a crack": {
			change: func(m *mouth) {
				m.shade(ball(r3.Add(at(27, 4), r3.Vec{Y: 3}), 1.5), softGrey)
				m.shade(cylinder(at(36, 12.6), at(36, 13.4), 3.2), 200)
			},
			want: want{"caries 27": nil, "root_fracture 36": nil},
		},
		"streaks on most crowns": {
			change: func(m *mouth) {
				for _, number := range evidence.Positions()[:15] {
					m.mark(cylinder(at(number, 0.5), at(number, 7), toothRadius(number)), number, fine.Whole, fine.Streaks)
				}
			},
			want: want{"poor_quality_or_artifact": nil},
		},
		"a field that ends in the upper roots": {
			change: func(m *mouth) { m.cropAbove(21) },
			want:   want{"maxilla_partially_included": nil, "maxillary_sinuses_not_included": nil},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMouth()
			if m.addTeeth(c.without...); c.change != nil {
				c.change(m)
			}
			check(t, derive(m.anatomy()), c.want)
		})
	}
}

func TestAFieldBelowTheBiteLacksTheMaxilla(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	m.cropAbove(0.5)
	a := m.anatomy()
	for _, number := range evidence.Positions()[:16] {
		a.Sites[number].Withhold(anatomy.OutOfView)
	}
	check(t, derive(a), want{"maxilla_not_included": nil, "maxillary_sinuses_not_included": nil})
}

func TestNothingIsMeasuredToAnUnseenStretch(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth(46, 47, 45, 44)
	m.addTooth(36, at(36, 0.5), at(36, 23.5))
	m.setCanal(evidence.Right, 15)
	m.draw(cylinder(at(47, 6), at(47, 13), 2), metalGrey, anatomy.Fixture, 47)
	m.hideCanal(46, 99)
	m.hideCanal(36, 4)
	r := derive(m.anatomy())
	check(t, r, want{
		"missing 44": nil, "missing 45": nil, "missing 46": {evidence.BoneWidthMM: 12}, "missing 47": nil, "implant 47": nil,
	})
	for name, measurement := range map[string]string{
		"missing 46": evidence.BoneHeightMM, "implant 47": evidence.DistanceMM,
	} {
		if f, _ := find(r, name); f.Withheld[measurement] != unseen || f.Measurements[measurement] != 0 {
			t.Errorf("%s has %v, and withholds %v", name, f.Measurements, f.Withheld)
		}
	}
	for name, reason := range map[string]string{
		"any_tooth_close_to_IAC 36": unseen, "any_tooth_close_to_IAC 37": "", "atrophy_mandible": unseen,
		"right_IAC_predominantly_buccal right": unseen, "left_IAC_predominantly_lingual left": "",
	} {
		if got := reasonFor(r, name); got != reason {
			t.Errorf("%s is left open for %q, want %q", name, got, reason)
		}
	}
}

func TestADistanceAlongTheArchIsNoHeight(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth(34)
	m.setCanal(evidence.Left, 11)
	m.Canals[evidence.Left].Sections = m.Canals[evidence.Left].Sections[4:]
	if f, _ := find(derive(m.anatomy()),
		"missing 34"); f.Withheld[evidence.BoneHeightMM] != "mental foramen beside the gap" {
		t.Errorf("got %+v", f)
	}
}

func TestNoHeightIsTakenFromATemplateThatPassesForBone(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth(36, 46)
	// One lies on the gum and was not recognised. The other was, but is outlined as one piece with the jaw.
	m.draw(cylinder(at(36, 4), at(36, 7), 4), cortexGrey, anatomy.LowerBone, 0)
	m.draw(cylinder(at(46, 4), at(46, 10), 4), cortexGrey, anatomy.LowerBone, 46)
	a := m.anatomy()
	site, crest := a.Sites[46], at(46, crestDepth)
	site.State, site.Object.Kind, site.Crest = evidence.Absent, anatomy.Dummy, &crest
	site.Outlines = []*anatomy.Outline{m.outline(46, site)}
	for _, name := range []string{"missing 36", "missing 46"} {
		if f, _ := find(derive(a), name); len(f.Measurements) != 1 || f.Measurements[evidence.GapLengthMM] == 0 ||
			f.Withheld[evidence.BoneHeightMM] != noCrest {
			t.Errorf("%s has %v, and withholds %v", name, f.Measurements, f.Withheld)
		}
	}
}

func TestAToothBesideASeenStretchIsCloseEvenIfItsDistanceIsUnknown(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	m.addTooth(36, at(36, 0.5), at(36, 24.4))
	m.hideCanal(36, 2.5)
	f, ok := find(derive(m.anatomy()), "any_tooth_close_to_IAC 36")
	if !ok || f.Measurements != nil || f.Withheld[evidence.DistanceMM] != unseen {
		t.Errorf("got %+v", f)
	}
}

func TestNothingFollowsFromALengthInAJawThatMoved(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth(44, 45, 46, 47, 26)
	m.setCanal(evidence.Right, 14)
	m.addTooth(36, at(36, 0.5), at(36, 23.5))
	m.shaken = true
	r := derive(m.anatomy())
	check(t, r, want{
		"poor_quality_or_artifact": nil, "missing 26": {evidence.BoneHeightMM: floorDepth - crestDepth},
		"missing 44": nil, "missing 45": nil, "missing 46": nil, "missing 47": nil,
	})
	if f, _ := find(r, "missing 46"); f.Measurements != nil || f.Calipers != nil ||
		f.Withheld[evidence.BoneHeightMM] != blurred {
		t.Errorf("46 has %v and %v, and withholds %v", f.Measurements, f.Calipers, f.Withheld)
	}
	for _, name := range []string{
		"atrophy_mandible", "atrophy_severe", "any_tooth_close_to_IAC 36", "left_IAC_predominantly_lingual left",
	} {
		if got := reasonFor(r, name); got != blurred {
			t.Errorf("%s is left open for %q", name, got)
		}
	}
}

func TestAnImpossibleImplantIsWithdrawnWithItsGap(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth(35)
	m.draw(cylinder(at(35, 2), at(35, 9.5), 2), metalGrey, anatomy.Fixture, 35)
	r := derive(m.anatomy())
	check(t, r, nil)
	if len(r.Removed) != 1 || r.Removed[0].Finding.Measurements[evidence.LengthMM] > 1 {
		t.Errorf("removed %+v", r.Removed)
	}
	if r.Teeth[35].State != evidence.NotAssessed || reasonFor(r, "implant 35") != implausible {
		t.Errorf("35 is %+v, and the implant is left open for %q", r.Teeth[35], reasonFor(r, "implant 35"))
	}
}

func TestStreaksWithholdAFillingOnlyWhereTheyReach(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	m.mark(cylinder(at(16, 0.5), at(16, 7), 4.2), 16, fine.Whole, fine.Streaks)
	r := derive(m.anatomy())
	check(t, r, nil)
	if at16, at15 := reasonFor(r, "restoration 16"), reasonFor(r, "restoration 15"); at16 != streaked || at15 != "" {
		t.Errorf("fillings are left open for %q at 16, and %q at 15", at16, at15)
	}
}

func TestNoDetailIsGivenOfAToothThatWasNotOutlined(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	m.draw(ball(at(26, 3), 2), metalGrey, anatomy.Filling, 26)
	a := m.anatomy()
	a.Sites[26].Object.Reading = nil
	r := derive(a)
	check(t, r, nil)
	for _, name := range []string{"restoration 26", "crown 26", "lesion_related 26", "bone_loss 26"} {
		if got := reasonFor(r, name); got != notOutlined {
			t.Errorf("%s is left open for %q", name, got)
		}
	}
}

func TestABuriedCrownAtTheEdgeOfTheFieldIsImpacted(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	m.addTooth(18, at(18, 11), at(18, 21))
	a := m.anatomy()
	a.Sites[18].Object.Reading, a.Sites[18].Object.Cut = nil, true
	if f, _ := find(derive(a), "impacted_or_disodontiasis 18"); f.Withheld[evidence.AngleDeg] == "" {
		t.Errorf("got %+v", f)
	}
}

func TestAToothTooManyIsReportedWithItsSide(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	a := m.anatomy()
	extra := a.Sites[22].Object
	a.Sites[22].Withhold(anatomy.ExtraTeeth)
	extra.Extra, a.Loose = true, []*anatomy.Object{extra}
	check(t, derive(a), want{"extra_tooth left": nil})
}

func TestAThirdMolarsDirectionAndItsRelationToTheCanal(t *testing.T) {
	for _, c := range []struct {
		lean, aside, depth    float64 // the apex's lean to the back in degrees; the canal's place
		direction, side, wall string
	}{
		{0, 0, 30.5, evidence.Vertical, evidence.CanalBelow, evidence.WallPresent},
		{0, -4.6, 21, evidence.Vertical, evidence.CanalLingual, evidence.WallAbsent},
		{40, 6.2, 18, evidence.Mesioangular, evidence.CanalBuccal, evidence.WallPresent},
		{-25, 0, 34, evidence.Distoangular, "", ""},
		{90, 0, 18.6, evidence.Horizontal, evidence.CanalBelow, evidence.WallAbsent},
		{150, 0, 40, evidence.Inverted, "", ""},
	} {
		t.Run(c.direction+" "+c.side, func(t *testing.T) {
			t.Parallel()
			m := newMouth()
			m.addTeeth(37)
			sin, cos := math.Sincos(c.lean * math.Pi / 180)
			axis := r3.Vec{Y: sin, Z: -cos}
			tip := geom.Along(r3.Add(at(38, 18-5*math.Max(sin-0.7, 0)/0.3), r3.Vec{Y: -4}), axis, -9)
			m.addTooth(38, tip, geom.Along(tip, axis, 18))
			m.setCanal(evidence.Left, c.depth)
			for i := range m.Canals[evidence.Left].Sections {
				m.Canals[evidence.Left].Sections[i].Center.X += c.aside
			}
			f, _ := find(derive(m.anatomy()), "impacted_or_disodontiasis 38")
			got := [3]string{f.Details[evidence.Direction], f.Details[evidence.CanalSide], f.Details[evidence.CanalWall]}
			if got != [3]string{c.direction, c.side, c.wall} {
				t.Errorf("got %v", got)
			}
			// That tooth's root ends at a depth of 26.5 mm, and the canal's wall lies at 32.5 mm.
			if got := f.Measurements[evidence.ClearanceMM]; c.depth == 34 && math.Abs(got-6) > 0.6 {
				t.Errorf("the clearance is %v mm", got)
			}
		})
	}
}

func TestACanalBetweenTheRoots(t *testing.T) {
	t.Parallel()
	m := newMouth()
	m.addTeeth()
	m.addTooth(38, at(38, 10), at(38, 22))
	for _, aside := range []float64{-3.2, 3.2} {
		root := rod(r3.Add(at(38, 19), r3.Vec{X: aside}), r3.Add(at(38, 28), r3.Vec{X: aside}), 1.5)
		m.draw(root, dentineGrey, anatomy.LowerTooth, 38)
		m.mark(root, 38, fine.Whole, fine.Root)
	}
	f, _ := find(derive(m.anatomy()), "impacted_or_disodontiasis 38")
	if f.Details[evidence.CanalSide] != evidence.CanalBetween {
		t.Errorf("got %v", f.Details)
	}
}
