package picture

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// A Plan is what a surgeon needs to see of an implant site or of an impacted third molar.
type Plan struct {
	Title string
	// Table gives the figures of each gap, under a row of headings. A third molar has none.
	Table [][]string
	Facts []string

	view     *View
	heightMM float64            // of its sections
	findings []evidence.Finding // that it shows
	measured []tile             // which hold the calipers
	series   []tile             // a millimetre apart, from the patient's right to the left
}

// Plans returns those of a record: each implant site, and then each impacted third molar.
func (v *View) Plans(record evidence.Record) (plans []Plan) {
	v = v.WithCanals(record.Canals)
	for _, run := range implantSites(record) {
		plans = append(plans, v.implantPlan(record, run))
	}
	for _, f := range record.Findings {
		if f.Label == evidence.Impacted && f.Tooth.ThirdMolar() {
			plans = append(plans, v.thirdMolarPlan(record, f))
		}
	}
	return plans
}

// implantSites returns the gaps that could take an implant, which nobody puts in the place of a third molar. Gaps that
// lie close together form one site, so that a toothless jaw takes few pages.
func implantSites(record evidence.Record) (sites [][]evidence.FDI) {
	last := 0
	for i, position := range evidence.Positions() {
		if record.Teeth[position].State != evidence.Absent || position.ThirdMolar() ||
			hasLabel(findingsAt(record, position), evidence.Implant) {
			continue
		}
		if sites == nil || i-last > 2 {
			sites = append(sites, nil)
		}
		sites[len(sites)-1], last = append(sites[len(sites)-1], position), i
	}
	return sites
}

// widths are the measurements of a ridge's width, from the crest down.
var widths = []string{evidence.BoneWidth1MM, evidence.BoneWidthMM, evidence.BoneWidth5MM, evidence.BoneWidth7MM}

func (v *View) implantPlan(record evidence.Record, run []evidence.FDI) Plan {
	first, last, a := run[0], run[len(run)-1], v.panorama.arch
	p := Plan{Title: fmt.Sprint("Implant site: position ", first), view: v, Table: [][]string{
		{"Position", "Crest to canal", "Width at 1 mm", "at 3 mm", "at 5 mm", "at 7 mm", "Remarks"},
	}}
	if last != first {
		p.Title = fmt.Sprintf("Implant site: positions %d to %d", first, last)
	}
	// The sections reach from beyond the crest to past the deepest canal or sinus floor. In millimetres.
	const beyond, least, most = 7, 26, 44
	p.heightMM = least
	for _, position := range run {
		for _, f := range findingsAt(record, position) {
			p.heightMM = min(max(p.heightMM, math.Ceil(f.Measurements[evidence.BoneHeightMM])+2*beyond+2), most)
		}
	}
	inward := r3.Scale(beyond+2-p.heightMM/2, a.up) // A gap's place lies 2 mm inside its crest.
	if first.Upper() {
		p.Table[0][1], inward = "Crest to sinus floor", r3.Scale(-1, inward)
	}
	var middles []r3.Vec
	for _, position := range run {
		here := findingsAt(record, position)
		gap := evidence.Finding{Label: evidence.Missing, Tooth: position}
		for _, f := range here {
			if f.Label == evidence.Missing {
				gap = f
			}
		}
		at, _ := v.Finding(record, gap)
		middle := r3.Add(vector(at), inward)
		// The body of a jaw often lies well to one side of its crest.
		if calipers := Calipers(withoutLength(gap)); calipers != nil {
			s, _ := sectionAt(a, at, Across).centredOn(calipers)
			middle = geom.Along(middle, s.right, r3.Dot(r3.Sub(s.centre, middle), s.right))
		}
		middles, p.Table = append(middles, middle), append(p.Table, rowOf(gap, here))
		p.measured = append(p.measured, p.measuredTiles(position, at, gap)...)
		p.findings = append(p.findings, slices.DeleteFunc(slices.Clone(record.Findings), func(f evidence.Finding) bool {
			isAtrophy := f.Tooth == 0 && f.At != nil && *f.At == at && len(f.Calipers) == 1 &&
				f.Calipers[evidence.BoneHeightMM] == gap.Calipers[evidence.BoneHeightMM]
			return !isAtrophy && (f.Tooth != position || f.Label != evidence.Missing && f.Label != evidence.RootlessTooth)
		})...)
		if length, ok := gap.Measurements[evidence.GapLengthMM]; ok {
			p.Facts = append(p.Facts, fmt.Sprintf(
				"The gap %s is %.1f mm long, between the nearest points of the teeth at its ends.",
				gapName(run[slices.Index(run, position):]), length))
		}
	}
	p.series = p.serialTiles(first.Upper(), middles, halfWidth(first), halfWidth(last))
	if p.Facts == nil {
		p.Facts = []string{fmt.Sprintf("No length between two teeth was measured. The sections cover %d mm of the ridge.",
			len(p.series)-1)}
	}
	return p
}

// gapName names the neighbouring positions with which a run begins.
func gapName(run []evidence.FDI) string {
	arch, n := evidence.Positions()[slices.Index(evidence.Positions(), run[0]):], 1
	for n < len(run) && run[n] == arch[n] {
		n++
	}
	if n == 1 {
		return fmt.Sprint("at ", run[0])
	}
	return fmt.Sprintf("from %d to %d", run[0], run[n-1])
}

func withoutLength(gap evidence.Finding) evidence.Finding {
	gap.Calipers = maps.Clone(gap.Calipers)
	delete(gap.Calipers, evidence.GapLengthMM)
	return gap
}

// halfWidth is how far the sections reach past the middle of a position, in millimetres.
func halfWidth(position evidence.FDI) float64 {
	if position.Kind() == "molar" {
		return 6
	}
	return 4
}

func rowOf(gap evidence.Finding, here []evidence.Finding) []string {
	row := []string{fmt.Sprint(gap.Tooth)}
	for _, name := range append([]string{evidence.BoneHeightMM}, widths...) {
		if value, ok := gap.Measurements[name]; ok {
			row = append(row, fmt.Sprintf("%.1f mm", value))
		} else {
			row = append(row, "-")
		}
	}
	remarks := slices.Compact(slices.Sorted(maps.Values(gap.Withheld)))
	if hasLabel(here, evidence.RootlessTooth) {
		remarks = append(remarks, "denture or template tooth")
	}
	if gap.At == nil {
		remarks = append(remarks, "its place is an estimate")
	}
	if gap.Author != "" {
		remarks = append(remarks, "corrected by "+field(gap.Author))
	}
	return append(row, strings.Join(remarks, "; "))
}

func (v *View) thirdMolarPlan(record evidence.Record, impaction evidence.Finding) Plan {
	position := impaction.Tooth
	p := Plan{Title: fmt.Sprint("Third molar ", position), view: v, heightMM: 34}
	p.findings = slices.DeleteFunc(evidence.WithoutRepeats(findingsAt(record, position)), func(f evidence.Finding) bool {
		return f.Label != evidence.Impacted && f.Label != evidence.ToothCloseToCanal && f.Label.Tooth() == 0
	})
	distance := ""
	for _, f := range p.findings {
		p.Facts = append(p.Facts, report.Describe(f))
		if f.Author != "" {
			p.Facts[len(p.Facts)-1] += " Corrected by " + field(f.Author) + "."
		}
		if clearance, ok := f.Measurements[evidence.ClearanceMM]; ok {
			distance = fmt.Sprintf("Its least distance to the canal is %.1f mm.", clearance)
		}
	}
	if !position.Upper() && len(p.findings) == 1 {
		p.Facts = append(p.Facts, cmp.Or(distance, "Its distance to the canal was not measured."))
	}

	at, _ := v.Finding(record, impaction)
	middle := vector(at)
	if line := v.centerlines[position.Side()]; !position.Upper() && line != nil {
		nearest := slices.MinFunc(line, func(a, b evidence.CanalPoint) int {
			return cmp.Compare(geom.Distance(vector(a.At), middle), geom.Distance(vector(b.At), middle))
		})
		way := r3.Sub(vector(nearest.At), middle)
		outwards := v.panorama.arch.outwardsAt(at)
		for _, direction := range []r3.Vec{outwards, v.panorama.arch.up} {
			middle = geom.Along(middle, direction, min(max(r3.Dot(way, direction)/2, -5), 5))
		}
	}
	alongArch := sectionAt(v.panorama.arch, at, Along)
	alongArch.heightMM = p.heightMM
	p.measured = append(p.measuredTiles(position, at, p.findings...),
		tile{alongArch, fmt.Sprint("at ", position), position.Upper(), nil})

	// A tooth's centre lies in its neck, so the sections reach farther toward its roots. In millimetres.
	right, left := 8.0, 8.0
	if direction := impaction.Details[evidence.Direction]; direction != evidence.Vertical {
		if left = 14; (position.Side() == evidence.Right) != (direction == evidence.Distoangular) {
			right, left = left, right
		}
	}
	p.series = p.serialTiles(position.Upper(), []r3.Vec{middle}, right, left)
	return p
}

func (p Plan) shows(f evidence.Finding) bool {
	return slices.ContainsFunc(p.findings, func(shown evidence.Finding) bool {
		return shown.Label == f.Label && shown.Tooth == f.Tooth
	})
}
