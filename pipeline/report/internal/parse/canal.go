package parse

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report/internal/lex"
)

// closeWithin is the distance in millimetres up to which a stated distance to the canal means "close".
const closeWithin = 2.0

// before returns the clause's terms up to the one at k in fragment i.
func (c *clause) before(i, k int) lex.Terms {
	at := c.fragments[i].At(k)
	return c.terms[:slices.IndexFunc(c.terms, func(t lex.Term) bool { return t.Span == at.Span && t.Role == at.Role })]
}

// aboutCanal reports whether the canal is the subject at a term.
func (c *clause) aboutCanal(i, k int) bool {
	before := c.before(i, k)
	return before.Has(lex.Canal) || !before.Has(lex.Teeth, lex.Noun, lex.Structure) &&
		(c.section.Has(lex.Canal) || c.previous.Has(lex.Canal) && !c.terms.Has(lex.Canal))
}

// nearness reads the word at k, which relates the canal to teeth or to a lesion, in either order.
func (c *clause) nearness(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	s.denied = s.denied != (f.At(k).Sense == lex.Distant)
	before, after := c.before(i, k), f.Terms[k:]
	canalFollows := after.Has(lex.Canal) &&
		(!after.Has(lex.Teeth) || after.Index(lex.Canal) < after.Index(lex.Teeth) || !before.Has(lex.Teeth, lex.Canal))
	for _, next := range c.fragments[i+1:] {
		if next.Has(verb, lex.Nearness, lex.Noun, lex.Course) {
			break
		}
		if next.Has(lex.Canal) && !before.Has(lex.Canal) {
			canalFollows, next.used = true, true
		}
	}

	var other lex.Term
	var places lex.Terms
	switch {
	case canalFollows && before.Has(lex.Teeth, lex.Noun, region):
		// In "a lesion at 36, close to the canal" it is the lesion that is close.
		if other = before.First(lex.Teeth, lex.Noun, region); f.Terms[:k].Last(lex.Noun).IsLesion() ||
			i > 0 && c.fragments[i-1].Last(lex.Noun).IsLesion() && !f.Has(lex.Teeth) && !f.Has(verb) {
			other = lex.Term{Role: lex.Noun, Sense: lex.Lesion}
		}
		if places = c.placesOf(i, k); f.Terms[:k].Has(lex.Teeth) {
			places = append(c.bare(i, -1), f.Terms[:k].Last(lex.Teeth))
		}
	case (canalFollows || c.aboutCanal(i, k)) &&
		(after.Has(lex.Teeth, lex.Noun, region, lex.ToothWord) || c.spells(after, "roots apices")):
		other, places = after.First(lex.Teeth, lex.Noun, region), append(after.All(lex.Teeth, region), c.bare(i, 1)...)
		// "…on the left with 38, on the right with 48."
		for n := i + 1; n+1 < len(c.fragments); n++ {
			if side, next := c.fragments[n],
				c.fragments[n+1]; side.Only(lex.SideWord, lex.Preposition) && next.lead == lex.With && next.isBare() {
				places, side.used, next.used = append(places, next.First(lex.Teeth, region)), true, true
			}
		}
	case canalFollows:
		if other = c.previous.First(lex.Teeth, lex.Noun); !before.Has(lex.ToothWord) || !s.denied {
			places = c.placesOf(i, k)
		}
	case c.aboutCanal(i, k) && before.Has(lex.Teeth) && !after.Has(lex.UnknownWord, lex.Structure):
		other, places = before.First(lex.Teeth, lex.Noun), lex.Terms{before.Last(lex.Teeth)}
	default:
		return
	}

	side := c.sideAt(i, k)
	switch {
	case other.IsLesion():
		if side == "" && places != nil {
			side = lex.CommonOf(places[0].Teeth, lex.SideOf)
		}
		c.sayOnSides(i, s, evidence.LesionCloseToCanal, side)
	case other.Sense == evidence.Implant || other.Sense == lex.ImplantCrown:
	case places.Has(lex.Teeth):
		for _, place := range places.All(lex.Teeth) {
			for _, tooth := range c.positionsOf(place, evidence.ToothCloseToCanal) {
				if !tooth.Upper() && (place.IsNumbered() || lex.Fits(side, lex.SideOf(tooth))) {
					c.say(i, s, Item{Label: evidence.ToothCloseToCanal, Tooth: tooth})
				}
			}
		}
	case places.Has(region) && places[0].Name.Places == "8" && side != "":
		for _, tooth := range (lex.ToothName{Jaw: lex.Mandible, Side: side, Places: "8"}).Positions() {
			c.say(i, s, Item{Label: evidence.ToothCloseToCanal, Tooth: tooth})
		}
	case places != nil || f.Has(lex.ToothWord) || c.spells(after, "roots apices"):
		c.sayOnSides(i, s, evidence.ToothCloseToCanal, side)
	}
}

// course reads "lingual" or "buccal" where it is said of the canal's way through the jaw.
func (c *clause) course(i, k int) {
	f := c.fragments[i]
	isCourse := c.spells(f.Terms, "course courses predominantly mainly mostly")
	switch {
	case !c.aboutCanal(i, k) && (!f.Has(lex.Canal) || !isCourse), f.Has(otherFinding),
		f.Terms[:k].Has(lex.Teeth) && !isCourse:
		return
	case !isCourse && (f.Terms[:k].Has(lex.Nearness) || f.Terms[k:].Has(lex.Teeth, region) ||
		c.spells(f.Terms[k:], "root roots apex apices them")):
		// Lingual to one tooth's roots is not lingual all the way.
		return
	}
	side := c.sideAt(i, k)
	if subject := c.terms.First(lex.Teeth, lex.Canal); side == "" && subject.Is(lex.Teeth) {
		side = lex.CommonOf(subject.Teeth, lex.SideOf)
	}
	for _, side := range lex.SidesOf(cmp.Or(side, lex.BothSides)) {
		c.say(i, f.stand[k], Item{Label: lex.Courses[f.At(k).Sense][side]})
	}
}

// measure gives a fragment's figures to the finding that they follow.
func (c *clause) measure(i int) {
	f := c.fragments[i]
	for k, t := range f.Terms {
		if !t.Is(lex.Figure) {
			continue
		}
		if c.isDistance(i, k) && !c.terms.Has(lex.Nearness) && t.Values[0] <= closeWithin {
			c.nearness(i, k)
		}
		n := i
		for n > 0 && c.fragments[n].said == nil && !c.fragments[n].Has(lex.Teeth, otherFinding) {
			n--
		}
		for _, at := range c.fragments[n].said {
			s := &c.statements[at]
			for name, value := range f.measurements(k, s.Label) {
				if s.Polarity == lex.Positive && slices.Contains(name.Owners(), s.Label) &&
					(s.Tooth == 0 || !f.Has(lex.Teeth) || n == i) {
					if s.Measurements == nil {
						s.Measurements = map[string]float64{}
					}
					s.Measurements[string(name)], f.used = value, true
				}
			}
		}
	}
}

// isDistance reports whether the figure at k lies between the canal and something else.
func (c *clause) isDistance(i, k int) bool {
	f := c.fragments[i]
	return f.At(nextMeaningful(f.Terms, k)).Is(lex.Canal, lex.SideWord) && f.Terms[k:].Has(lex.Canal) ||
		c.aboutCanal(i, k) && f.Terms[k:].Has(lex.Teeth) && c.spells(f.Terms[k:k+2], "from")
}

// measurements names the figure at k, as said of a label.
func (f *fragment) measurements(k int, label evidence.Label) map[lex.Measurement]float64 {
	t := f.At(k)
	// A figure's unit decides its name, but the words before it say which angle it is.
	name := f.Terms[:k].Last(lex.Quantity, lex.Figure).Measurement()
	if !name.IsAngle() || !t.Measurement().IsAngle() {
		name = cmp.Or(t.Measurement(), name)
	}
	if next := f.At(nextMeaningful(f.Terms, k)); next.Is(lex.Quantity) &&
		(name == "" || name == lex.Size || !f.Terms[k+1:].Has(lex.Figure)) {
		name = next.Measurement()
	} else if next.Is(lex.Canal) || next.Is(lex.SideWord) && f.Has(lex.Canal) ||
		name == "" && f.Has(lex.Nearness, lex.Canal) {
		name = lex.Distance
	}
	switch {
	case slices.Contains(lex.Size.Owners(), label) && name != lex.Distance && !name.IsAngle():
		return map[lex.Measurement]float64{lex.Size: slices.Max(t.Values)}
	case label == evidence.Implant && len(t.Values) == 2 && (name == "" || name == lex.Size):
		return map[lex.Measurement]float64{lex.Diameter: slices.Min(t.Values), lex.Length: slices.Max(t.Values)}
	case len(t.Values) > 1:
		return nil
	case name == "" && label == evidence.ToothCloseToCanal:
		name = lex.Distance
	case name == lex.BoneWidth && label == evidence.SinusPathology:
		name = lex.Thickness
	}
	return map[lex.Measurement]float64{name: t.Values[0]}
}
