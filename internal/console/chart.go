package console

import (
	"fmt"
	"slices"

	"dentinel/internal/results/picture"
	"dentinel/pipeline/evidence"
)

// chart is the tooth chart, and what is drawn over the panoramic view.
type chart struct {
	Teeth    []tooth
	Legend   []picture.Sign
	Panorama *overlay // nil if the job has no pictures
}

type tooth struct {
	Number    evidence.FDI
	Universal int // 0 unless the site wants them
	State     evidence.State
	Shape     string
	Spoken    string // for a screen reader
	Signs     []picture.Sign
	Shows     []string

	Implant, Crown, Filling, RootFilling bool
}

// overlay is in units in which the panoramic view fits a frame, so that its lettering has one size for any field of
// view.
type overlay struct {
	Width, Height  float64
	Numbers, Rings []mark
}

type mark struct {
	X, Y              float64
	Text, Class, Spot string
}

const frameWidth, frameHeight, numberMargin = 1000, 440, 22

func (e *evidenceView) drawChart(universal bool) {
	var charted []evidence.Finding
	for _, position := range evidence.Positions() {
		findings := slices.DeleteFunc(evidence.WithoutRepeats(e.record.Findings), func(f evidence.Finding) bool {
			return f.Position() != position
		})
		t := newTooth(position, e.stateOf(position), findings)
		if universal {
			t.Universal = position.Universal()
		}
		e.Teeth, charted = append(e.Teeth, t), append(charted, findings...)
	}
	e.Legend = picture.Signs(charted...)
	if e.view != nil {
		e.drawOverlay()
	}
}

func newTooth(position evidence.FDI, state evidence.State, findings []evidence.Finding) tooth {
	t := tooth{
		Number: position, State: state, Signs: picture.Signs(findings...), Spoken: stateNames[state],
		Shape: position.Kind(),
	}
	for _, f := range findings {
		t.Shows, t.Spoken = append(t.Shows, f.ID), t.Spoken+", "+f.Label.Name()
		t.Implant = t.Implant || f.Label == evidence.Implant
		t.Crown = t.Crown || f.Label == evidence.Crown || f.Label == evidence.ProsthesisRelated
		t.Filling = t.Filling || f.Label == evidence.Restoration
		t.RootFilling = t.RootFilling || f.Label == evidence.EndodonticTreatment
	}
	t.Shows = append(t.Shows, toothSpot(position))
	return t
}

// drawOverlay numbers only the positions whose place is known: an estimate could put a number over the wrong tooth.
func (e *evidenceView) drawOverlay() {
	width := min(frameWidth, frameHeight*e.view.Aspect())
	o := &overlay{Width: width, Height: width / e.view.Aspect()}
	for _, position := range evidence.Positions() {
		at, known := e.view.Tooth(e.record, position)
		x, y, inside := e.view.Locate(at)
		if !known || !inside || e.stateOf(position) == evidence.NotAssessed {
			continue
		}
		number := mark{
			x * o.Width, o.Height + numberMargin - 4, fmt.Sprint(position), string(e.stateOf(position)), toothSpot(position),
		}
		if position.Upper() {
			number.Y = -5
		}
		o.Numbers = append(o.Numbers, number)
		o.Rings = append(o.Rings, mark{
			X: x * o.Width, Y: y * o.Height, Text: fmt.Sprint("Tooth ", position), Spot: toothSpot(position),
		})
	}
	spread(o.Numbers)
	for _, f := range picture.Pictured(e.record) {
		at, placed := e.view.Finding(e.record, f)
		if x, y, inside := e.view.Locate(at); placed && inside {
			ring := mark{X: x * o.Width, Y: y * o.Height, Text: titleOf(f), Spot: f.ID}
			for _, sign := range picture.Signs(f) {
				ring.Class = sign.Ink
			}
			o.Rings = append(o.Rings, ring)
		}
	}
	e.Panorama = o
}

// spread pushes apart the numbers of a row that would overlap.
func spread(numbers []mark) {
	const width, rounds = 22, 20
	for range rounds {
		for i := 1; i < len(numbers); i++ {
			left, right := &numbers[i-1], &numbers[i]
			if gap := right.X - left.X; left.Y == right.Y && gap >= 0 && gap < width {
				left.X, right.X = left.X-(width-gap)/2, right.X+(width-gap)/2
			}
		}
	}
}

// ViewBox centres the view in its frame, and leaves room for the numbers above and below.
func (o overlay) ViewBox() string {
	return fmt.Sprintf("%.0f %d %d %.0f", (o.Width-frameWidth)/2, -numberMargin-2, frameWidth, o.Height+2*numberMargin+4)
}
