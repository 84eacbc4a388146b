package review

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"dentinel/pipeline/evidence"
)

// disorder returns an error if the numbers of a quadrant do not run in the order in which its teeth, implants and
// pontics stand. A buried tooth may lie anywhere, and so may one that a reporter has called transposed.
func (c *correction) disorder() error {
	type standing struct{ origin, position evidence.FDI }
	var quadrants [5][]standing
	_, items := c.result()
	for _, position := range slices.Sorted(slices.Values(evidence.Positions())) {
		var origin evidence.FDI
		if c.states[position] == evidence.Present && c.machine.Teeth[c.origins[position]].State == evidence.Present {
			origin = c.origins[position]
		}
		for i, e := range c.entries {
			isWork := e.Label == evidence.Implant || e.Label == evidence.ProsthesisRelated || e.Label == evidence.RootlessTooth
			if e.position == position && isWork && !e.added && items[i].stands() && c.states[position] == evidence.Absent {
				origin = e.Position()
			}
		}
		isBuried := slices.ContainsFunc(c.entries, func(e *entry) bool {
			return e.Label == evidence.Impacted && e.position == position
		})
		if q := position.Quadrant(); origin.Quadrant() == q && !isBuried && !c.transposed[origin] {
			quadrants[q] = append(quadrants[q], standing{origin, position})
		}
	}
	byOrigin := func(a, b standing) int { return cmp.Compare(a.origin, b.origin) }
	for _, quadrant := range quadrants {
		if !slices.IsSortedFunc(quadrant, byOrigin) {
			var order []string
			for _, s := range slices.SortedStableFunc(slices.Values(quadrant), byOrigin) {
				order = append(order, fmt.Sprint(s.position))
			}
			return invalid("that would give the order %s along the arch; to shift several teeth, begin next to the gap, "+
				"or else mark the tooth as transposed", strings.Join(order, ", "))
		}
	}
	return nil
}
