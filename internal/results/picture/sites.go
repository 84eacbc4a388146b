package picture

import (
	"cmp"
	"math"
	"slices"

	"dentinel/internal/volume/geom"
	"dentinel/pipeline/evidence"
)

// A site is a place at which the PDF cuts the scan, with the findings that lie in that cut.
type site struct {
	at       evidence.Point
	position evidence.FDI
	findings []evidence.Finding
}

// sitesOf returns a site for each pictured finding that has a place, and that no plan shows. Findings of one
// tooth share a site if the cut across the arch passes through them all, and its two cuts show all their calipers.
// Those that call for attention come first.
func sitesOf(record evidence.Record, a *arch, plans []Plan) []site {
	urgency := func(f evidence.Finding) int {
		for _, m := range marksOf(f) {
			return slices.Index([]ink{attention, treatment, absence}, m.ink)
		}
		return len(inks)
	}
	var sites []site
	for _, f := range slices.SortedStableFunc(slices.Values(Pictured(record)), func(a, b evidence.Finding) int {
		return urgency(a) - urgency(b)
	}) {
		at := placeOf(record, f)
		if at == nil || f.Label == evidence.Missing && f.Tooth.ThirdMolar() && len(f.Measurements) == 0 {
			continue // an absent third molar has nothing to show
		}
		if slices.ContainsFunc(plans, func(p Plan) bool { return p.shows(f) }) {
			continue
		}
		along, height := a.locate(*at)
		i := slices.IndexFunc(sites, func(s site) bool {
			otherAlong, otherHeight := a.locate(s.at)
			inCut := math.Abs(along-otherAlong) <= 1.5 && math.Abs(height-otherHeight) < sectionHeight/2-4
			sameTooth := s.position.Valid() && s.position == f.Position()
			together := site{s.at, s.position, append(slices.Clone(s.findings), f)}
			fits := inCut || f.At == nil || replaced(record, f)
			return (s.at == *at || sameTooth && fits) && together.showsCalipers(a)
		})
		if i < 0 {
			i, sites = len(sites), append(sites, site{at: *at})
		}
		sites[i].position = cmp.Or(sites[i].position, f.Position())
		sites[i].findings = append(sites[i].findings, f)
	}
	return sites
}

// rise is how far above the middle of its sections the site lies. A gap lies on the crest, and its height runs deep
// into the bone.
func (s site) rise() float64 {
	switch {
	case !s.position.Valid() || !hasLabel(s.findings[:1], evidence.Missing):
		return 0
	case s.position.Upper():
		return -8
	}
	return 8
}

// sections returns the cut across the arch, and the cut along it. A caliper that only an axial cut shows gets that
// instead.
func (s site) sections(a *arch) [2]section {
	calipers, centre := Calipers(s.findings...), geom.Along(vector(s.at), a.up, -s.rise())
	all := sectionsAt(a, pointOf(centre), calipers)
	cuts := [2]section{all[Across], all[Along]}
	if slices.ContainsFunc(calipers, func(c evidence.Caliper) bool {
		return !cuts[0].shows(c) && !cuts[1].shows(c) && all[Axial].shows(c)
	}) {
		cuts[1] = all[Axial]
	}
	if s.position.Valid() {
		cuts[0] = cuts[0].inJaw(s.position.Upper())
	}
	return cuts
}

func (s site) showsCalipers(a *arch) bool {
	cuts := s.sections(a)
	return !slices.ContainsFunc(Calipers(s.findings...), func(c evidence.Caliper) bool {
		return !cuts[0].shows(c) && !cuts[1].shows(c)
	})
}
