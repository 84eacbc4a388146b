package report

import (
	"cmp"
	"slices"

	"dentinel/pipeline/evidence"
)

// closeWithin is the distance in millimetres up to which a stated distance to the canal means "close".
const closeWithin = 2.0

// before returns the clause's terms up to the one at k in fragment i.
func (c *clause) before(i, k int) termList {
	at := c.fragments[i].at(k)
	return c.terms[:slices.IndexFunc(c.terms, func(t term) bool { return t.span == at.span && t.role == at.role })]
}

// aboutCanal reports whether the canal is the subject at a term.
func (c *clause) aboutCanal(i, k int) bool {
	before := c.before(i, k)
	return before.has(canal) || !before.has(teeth, noun, structure) && (c.section.has(canal) || c.previous.has(canal) && !c.terms.has(canal))
}

// nearness reads the word at k, which relates the canal to teeth or to a lesion, in either order.
func (c *clause) nearness(i, k int) {
	f, s := c.fragments[i], c.fragments[i].stand[k]
	s.denied = s.denied != (f.at(k).sense == distant)
	before, after := c.before(i, k), f.termList[k:]
	canalFollows := after.has(canal) && (!after.has(teeth) || after.index(canal) < after.index(teeth) || !before.has(teeth, canal))
	for _, next := range c.fragments[i+1:] {
		if next.has(verb, nearness, noun, course) {
			break
		}
		if next.has(canal) && !before.has(canal) {
			canalFollows, next.used = true, true
		}
	}

	var other term
	var places termList
	switch {
	case canalFollows && before.has(teeth, noun, region):
		// In "a lesion at 36, close to the canal" it is the lesion that is close.
		if other = before.first(teeth, noun, region); f.termList[:k].last(noun).isLesion() || i > 0 && c.fragments[i-1].last(noun).isLesion() && !f.has(teeth) && !f.has(verb) {
			other = term{role: noun, sense: lesion}
		}
		if places = c.placesOf(i, k); f.termList[:k].has(teeth) {
			places = append(c.bare(i, -1), f.termList[:k].last(teeth))
		}
	case (canalFollows || c.aboutCanal(i, k)) && (after.has(teeth, noun, region, toothWord) || c.spells(after, "roots apices")):
		other, places = after.first(teeth, noun, region), append(after.all(teeth, region), c.bare(i, 1)...)
		// "…on the left with 38, on the right with 48."
		for n := i + 1; n+1 < len(c.fragments); n++ {
			if side, next := c.fragments[n], c.fragments[n+1]; side.only(sideWord, preposition) && next.lead == with && next.isBare() {
				places, side.used, next.used = append(places, next.first(teeth, region)), true, true
			}
		}
	case canalFollows:
		if other = c.previous.first(teeth, noun); !before.has(toothWord) || !s.denied {
			places = c.placesOf(i, k)
		}
	case c.aboutCanal(i, k) && before.has(teeth) && !after.has(unknown, structure):
		other, places = before.first(teeth, noun), termList{before.last(teeth)}
	default:
		return
	}

	side := c.sideAt(i, k)
	switch {
	case other.isLesion():
		if side == "" && places != nil {
			side = commonOf(places[0].teeth, sideOf)
		}
		c.sayOnSides(i, s, evidence.LesionCloseToCanal, side)
	case other.sense == evidence.Implant || other.sense == implantCrown:
	case places.has(teeth):
		for _, place := range places.all(teeth) {
			for _, tooth := range c.positionsOf(place, evidence.ToothCloseToCanal) {
				if !tooth.Upper() && (place.isNumbered() || fits(side, sideOf(tooth))) {
					c.say(i, s, parsedItem{Label: evidence.ToothCloseToCanal, Tooth: tooth})
				}
			}
		}
	case places.has(region) && places[0].name.places == "8" && side != "":
		for _, tooth := range (toothName{jaw: lowerJaw, side: side, places: "8"}).positions() {
			c.say(i, s, parsedItem{Label: evidence.ToothCloseToCanal, Tooth: tooth})
		}
	case places != nil || f.has(toothWord) || c.spells(after, "roots apices"):
		c.sayOnSides(i, s, evidence.ToothCloseToCanal, side)
	}
}

// course reads "lingual" or "buccal" where it is said of the canal's way through the jaw.
func (c *clause) course(i, k int) {
	f := c.fragments[i]
	isCourse := c.spells(f.termList, "course courses predominantly mainly mostly")
	switch {
	case !c.aboutCanal(i, k) && (!f.has(canal) || !isCourse), f.has(otherFinding), f.termList[:k].has(teeth) && !isCourse:
		return
	case !isCourse && (f.termList[:k].has(nearness) || f.termList[k:].has(teeth, region) || c.spells(f.termList[k:], "root roots apex apices them")):
		// Lingual to one tooth's roots is not lingual all the way.
		return
	}
	side := c.sideAt(i, k)
	if subject := c.terms.first(teeth, canal); side == "" && subject.is(teeth) {
		side = commonOf(subject.teeth, sideOf)
	}
	for _, side := range sidesOf(cmp.Or(side, both)) {
		c.say(i, f.stand[k], parsedItem{Label: courses[f.at(k).sense][side]})
	}
}

// measure gives a fragment's figures to the finding that they follow.
func (c *clause) measure(i int) {
	f := c.fragments[i]
	for k, t := range f.termList {
		if !t.is(figure) {
			continue
		}
		if c.isDistance(i, k) && !c.terms.has(nearness) && t.values[0] <= closeWithin {
			c.nearness(i, k)
		}
		n := i
		for n > 0 && c.fragments[n].said == nil && !c.fragments[n].has(teeth, otherFinding) {
			n--
		}
		for _, at := range c.fragments[n].said {
			s := &c.statements[at]
			for name, value := range f.measurements(k, s.Label) {
				if s.Polarity == polarityPositive && slices.Contains(owners[name], s.Label) && (s.Tooth == 0 || !f.has(teeth) || n == i) {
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
	return f.at(nextMeaningful(f.termList, k)).is(canal, sideWord) && f.termList[k:].has(canal) ||
		c.aboutCanal(i, k) && f.termList[k:].has(teeth) && c.spells(f.termList[k:k+2], "from")
}

// measurements names the figure at k, as said of a label.
func (f *fragment) measurements(k int, label evidence.Label) map[evidence.Label]float64 {
	t := f.at(k)
	name := cmp.Or(t.sense, f.termList[:k].last(quantity, figure).sense)
	if next := f.at(nextMeaningful(f.termList, k)); next.is(quantity) && (name == "" || name == evidence.SizeMM || !f.termList[k+1:].has(figure)) {
		name = next.sense
	} else if next.is(canal) || next.is(sideWord) && f.has(canal) || name == "" && f.has(nearness, canal) {
		name = evidence.DistanceMM
	}
	switch {
	case slices.Contains(owners[evidence.SizeMM], label) && name != evidence.DistanceMM && name != evidence.AngleDeg:
		return map[evidence.Label]float64{evidence.SizeMM: slices.Max(t.values)}
	case label == evidence.Implant && len(t.values) == 2 && (name == "" || name == evidence.SizeMM):
		return map[evidence.Label]float64{evidence.DiameterMM: slices.Min(t.values), evidence.LengthMM: slices.Max(t.values)}
	case len(t.values) > 1:
		return nil
	case name == "" && label == evidence.ToothCloseToCanal:
		name = evidence.DistanceMM
	}
	return map[evidence.Label]float64{name: t.values[0]}
}
