package picture

import (
	"image"

	"golang.org/x/image/draw"
)

// A drawnPlan has its strips rendered and compressed.
type drawnPlan struct {
	Plan
	strips []compressed
}

func drawPlans(plans []Plan) ([]drawnPlan, error) {
	drawn := make([]drawnPlan, len(plans))
	var work [][2]int
	for i, p := range plans {
		drawn[i] = drawnPlan{p, make([]compressed, p.Strips())}
		for n := range p.Strips() {
			work = append(work, [2]int{i, n})
		}
	}
	return drawn, eachOrFail(len(work), func(i int) error {
		p, n := drawn[work[i][0]], work[i][1]
		strip, err := p.Strip(n)
		if err != nil {
			return err
		}
		// As in cardsOf, each image needs a width of its own. The added columns are white, and lie in the margin.
		wider := image.NewRGBA(image.Rect(0, 0, strip.Rect.Dx()+i, strip.Rect.Dy()))
		draw.Draw(wider, wider.Rect, image.White, image.Point{}, draw.Src)
		draw.Draw(wider, strip.Rect, strip, image.Point{}, draw.Src)
		p.strips[n], err = compress(wider)
		return err
	})
}

// PlanLegend explains a plan's pictures.
const PlanLegend = "The first sections hold the measurements, in blue and in millimetres, and may be tilted to do " +
	"so. The numbered ones are upright and 1 mm apart, at the ticks of the panoramic strip. Orange outlines the canal, " +
	"dashed where it was not seen. Green outlines the sinus more coarsely than it was measured."

// PlanCaution stands on each page of plans.
const PlanCaution = "Check each figure on the image. These measurements have had no clinical validation."

// plans begin on a page of their own, and then follow each other.
func (d document) plans(plans []drawnPlan) {
	if len(plans) == 0 {
		return
	}
	d.AddPage()
	d.y = pageTop
	d.planNotice()
	d.paragraph(smallStyle, 3.4, PlanLegend)
	for _, p := range plans {
		page := d.PageNo()
		if d.need(p.room()); d.PageNo() != page {
			d.planNotice()
		}
		d.heading(p.Title, 0)
		d.table(pageLeft, p.Table)
		for _, fact := range p.Facts {
			d.paragraph(bodyStyle, bodyLine, fact)
		}
		d.y += 1
		for _, strip := range p.strips {
			page, height := d.PageNo(), float64(strip.size.Y)/planScale
			if d.need(height); d.PageNo() != page {
				d.planNotice()
				d.heading(p.Title+", continued", 0)
			}
			d.image(strip, pageLeft, d.y, float64(strip.size.X)/planScale, height)
			d.y += height + tileGap
		}
	}
}

// room is the height that a plan needs: all of it if a page can hold that, or else enough for its first sections.
func (p drawnPlan) room() float64 {
	height, start := 11+bodyLine*float64(len(p.Table)+len(p.Facts)), 0.0
	for i, strip := range p.strips {
		if height += float64(strip.size.Y)/planScale + tileGap; i == 1 {
			start = height
		}
	}
	if height > pageBottom-pageTop-16 {
		return start
	}
	return height
}

// planNotice has a ruler, with which a reader can tell whether the printer has shrunk the page.
func (d document) planNotice() {
	const ruler = 50.0
	d.write(pageLeft, d.y+1, style{8, true, black},
		"The sections are at true scale (1:1) if printed at 100%. The panoramic strip is not for measuring.")
	d.write(pageLeft, d.y+4.6, style{8, false, black}, PlanCaution)
	d.pen(black, 0.2)
	d.Line(pageRight-ruler, d.y+1, pageRight, d.y+1)
	for mm := 0.0; mm <= ruler; mm += 10 {
		d.Line(pageRight-mm, d.y+1, pageRight-mm, d.y-0.5)
	}
	d.writeCentred(pageRight-ruler/2, d.y+4.6, smallStyle, "This ruler is 50 mm long.")
	d.y += 6
}
