// Package lettering turns a line of text in any script into outlines, shaped and in visual order.
package lettering

import (
	"fmt"
	"image"
	"slices"
	"unicode"

	"github.com/go-text/typesetting/di"
	"github.com/go-text/typesetting/font"
	ot "github.com/go-text/typesetting/font/opentype"
	"github.com/go-text/typesetting/shaping"
	"github.com/hajimehoshi/bitmapfont/v3"
	"golang.org/x/image/math/fixed"
	"golang.org/x/text/unicode/bidi"
)

// Line is shaped text. Lengths are in ems, from the left end of the baseline, with y upwards.
type Line struct {
	// Outline is to be filled by the non-zero winding rule.
	Outline []ot.Segment
	Width   float32
	// Substituted is set where a character that no font has was spelled as [U+XXXX].
	Substituted bool
}

// em is the size at which text is shaped: large, so that rounding is lost.
const em = 1000

// Shape sets one line of text.
func (f *Fonts) Shape(text string) Line {
	var line Line
	var runes []rune
	for _, r := range text {
		if invisible(r) || f.find(r) != nil || pixelsOf(r) != nil {
			runes = append(runes, r)
		} else {
			runes = append(runes, []rune(fmt.Sprintf("[U+%04X]", r))...)
			line.Substituted = true
		}
	}
	for _, run := range f.runs(runes) {
		for _, glyph := range run.Glyphs {
			if glyph.GlyphID == 0 {
				line.addPixels(pixelsOf(runes[glyph.TextIndex()]))
			} else {
				line.addGlyph(run.Face, glyph)
			}
		}
	}
	return line
}

// runs splits text by direction, script and font, and shapes each part. They come from left to right.
func (f *Fonts) runs(text []rune) []shaping.Output {
	if len(text) == 0 {
		return nil
	}
	whole := shaping.Input{Text: text, RunEnd: len(text), Direction: direction(text), Size: fixed.I(em)}
	var shaped []shaping.Output
	for _, part := range new(shaping.Segmenter).Split(whole, f) {
		shaped = append(shaped, f.shaper.Shape(part))
	}
	const unlimited = 1 << 24
	config := shaping.WrapConfig{Direction: whole.Direction, DisableTrailingWhitespaceTrim: true}
	lines, _ := new(shaping.LineWrapper).WrapParagraph(config, unlimited, text, shaping.NewSliceIterator(shaped))
	var runs []shaping.Output
	for _, line := range lines {
		slices.SortFunc(line, func(a, b shaping.Output) int { return int(a.VisualIndex - b.VisualIndex) })
		runs = append(runs, line...)
	}
	return runs
}

// direction is that of the first letter.
func direction(text []rune) di.Direction {
	for _, r := range text {
		switch properties, _ := bidi.LookupRune(r); properties.Class() {
		case bidi.R, bidi.AL:
			return di.DirectionRTL
		case bidi.L:
			return di.DirectionLTR
		}
	}
	return di.DirectionLTR
}

func invisible(r rune) bool { return unicode.In(r, unicode.Cf, unicode.Variation_Selector) }

func (l *Line) addGlyph(face *font.Face, glyph shaping.Glyph) {
	ems := func(length fixed.Int26_6) float32 { return float32(length) / 64 / em }
	outline, _ := face.GlyphDataOutline(glyph.GlyphID)
	for _, segment := range outline.Segments {
		for i, p := range segment.ArgsSlice() {
			segment.Args[i].X = l.Width + ems(glyph.XOffset) + p.X/float32(face.Upem())
			segment.Args[i].Y = ems(glyph.YOffset) + p.Y/float32(face.Upem())
		}
		l.Outline = append(l.Outline, segment)
	}
	l.Width += ems(glyph.Advance)
}

// pixelsOf draws a Chinese, Japanese or Korean character from a built-in 12-pixel font, the last
// resort on a machine that has no better one. It returns nil if that font lacks it too.
func pixelsOf(r rune) (pixels []image.Point) {
	if r > 0xFFFF || !unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana) &&
		(r < 0x3000 || r > 0x30FF) && (r < 0xFF00 || r > 0xFFEF) {
		return nil
	}
	bounds, mask, corner, _, ok := bitmapfont.Face.Glyph(fixed.Point26_6{}, r)
	for y := 0; ok && y < bounds.Dy(); y++ {
		for x := range bounds.Dx() {
			if _, _, _, alpha := mask.At(corner.X+x, corner.Y+y).RGBA(); alpha > 0 {
				pixels = append(pixels, bounds.Min.Add(image.Pt(x, y)))
			}
		}
	}
	return pixels
}

func (l *Line) addPixels(pixels []image.Point) {
	const size = 1.0 / 12
	right := 0
	for _, p := range pixels {
		op := ot.SegmentOpMoveTo
		for _, corner := range []image.Point{{0, 0}, {1, 0}, {1, 1}, {0, 1}} {
			at := ot.SegmentPoint{X: l.Width + float32(p.X+corner.X)*size, Y: -float32(p.Y+corner.Y) * size}
			l.Outline = append(l.Outline, ot.Segment{Op: op, Args: [3]ot.SegmentPoint{at}})
			op = ot.SegmentOpLineTo
		}
		right = max(right, p.X+2)
	}
	l.Width += float32(right) * size
}
