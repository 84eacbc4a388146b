package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"sort"
	"strings"
	"unicode"
	"unicode/utf16"

	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"codeberg.org/go-pdf/fpdf"
	ot "github.com/go-text/typesetting/font/opentype"
	"golang.org/x/image/font/sfnt"

	"dentinel/internal/results/picture/lettering"
)

// An A4 page, in millimetres. The foot is high enough for the page to print on US Letter.
const (
	pageLeft, pageRight = 14.0, 196.0
	pageWidth           = pageRight - pageLeft
	pageTop, pageBottom = 22.0, 276.0
	pointSize           = 25.4 / 72
)

// A style is a way to set text.
type style struct {
	points float64
	bold   bool
	ink    color.RGBA
}

// paper draws on the pages of a PDF. Like fpdf it keeps the first error, for Output to return.
type paper struct {
	*fpdf.Fpdf
	y           float64 // the top of what comes next
	plainFont   *sfnt.Font
	otherFonts  *lettering.Fonts
	substituted bool // some character had no font
	images      int
}

func newPaper() (*paper, error) {
	p := &paper{Fpdf: fpdf.New("P", "mm", "A4", "")}
	p.SetAutoPageBreak(false, 0)
	p.SetCatalogSort(true)
	// fpdf writes into the bytes that it is given.
	p.AddUTF8FontFromBytes("sans", "", bytes.Clone(liberationsansregular.TTF))
	p.AddUTF8FontFromBytes("sans", "B", bytes.Clone(liberationsansbold.TTF))
	var err error
	p.plainFont, err = sfnt.Parse(liberationsansregular.TTF)
	return p, err
}

// need starts a new page unless this one has room.
func (p *paper) need(height float64) {
	if p.y+height > pageBottom {
		p.AddPage()
		p.y = pageTop
	}
}

func (p *paper) fill(ink color.RGBA) { p.SetFillColor(int(ink.R), int(ink.G), int(ink.B)) }

func (p *paper) pen(ink color.RGBA, width float64) {
	p.SetDrawColor(int(ink.R), int(ink.G), int(ink.B))
	p.SetLineWidth(width)
}

// A compressed picture is ready for a page.
type compressed struct {
	jpeg []byte
	size image.Point
}

func compress(picture image.Image) (compressed, error) {
	var encoded bytes.Buffer
	err := jpeg.Encode(&encoded, picture, &jpeg.Options{Quality: 92})
	return compressed{encoded.Bytes(), picture.Bounds().Size()}, err
}

func (p *paper) image(picture compressed, x, y, width, height float64) {
	p.images++
	name, options := fmt.Sprint("image", p.images), fpdf.ImageOptions{ImageType: "JPEG"}
	p.RegisterImageOptionsReader(name, options, bytes.NewReader(picture.jpeg))
	p.ImageOptions(name, x, y, width, height, false, options, 0, "")
}

// plain reports whether the PDF's own font can set a text, with no shaping.
func (p *paper) plain(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		glyph, err := p.plainFont.GlyphIndex(nil, r)
		return err != nil || glyph == 0 || r > 0xFFFF || unicode.In(r, unicode.Hebrew, unicode.M, unicode.Cf)
	})
}

func (p *paper) shape(text string) lettering.Line {
	if p.otherFonts == nil {
		var err error
		if p.otherFonts, err = lettering.NewFonts(lettering.SystemFolders()...); err != nil {
			p.SetError(err)
			return lettering.Line{}
		}
	}
	return p.otherFonts.Shape(text)
}

func (p *paper) use(s style) {
	p.SetFont("sans", map[bool]string{true: "B"}[s.bold], s.points)
	p.SetTextColor(int(s.ink.R), int(s.ink.G), int(s.ink.B))
}

func (p *paper) width(s style, text string) float64 {
	if !p.plain(text) {
		return float64(p.shape(text).Width) * s.points * pointSize
	}
	p.use(s)
	return p.GetStringWidth(text)
}

// write sets one line from the left end of its baseline, and returns the x at which it ends.
func (p *paper) write(x, y float64, s style, text string) float64 {
	if p.use(s); p.plain(text) {
		p.Text(x, y, text)
	} else {
		p.outline(x, y, s, text)
	}
	return x + p.width(s, text)
}

func (p *paper) writeCentred(x, y float64, s style, text string) {
	p.write(x-p.width(s, text)/2, y, s, text)
}

func (p *paper) writeRight(x, y float64, s style, text string) {
	p.write(x-p.width(s, text), y, s, text)
}

// writeWithin shrinks a line until it fits a width.
func (p *paper) writeWithin(x, y, width float64, s style, text string) {
	if full := p.width(s, text); full > width {
		s.points *= width / full
	}
	p.write(x, y, s, text)
}

// outline draws shaped text as paths, over an invisible stand-in by which it can be searched and copied.
func (p *paper) outline(x, y float64, s style, text string) {
	line, size := p.shape(text), s.points*pointSize
	p.substituted = p.substituted || line.Substituted

	var actual strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		fmt.Fprintf(&actual, "%04X", unit)
	}
	p.RawWriteStr("q 3 Tr /Span <</ActualText <FEFF" + actual.String() + ">>> BDC")
	p.Text(x, y, "?")
	p.RawWriteStr("EMC Q")

	_, pageHeight := p.GetPageSize()
	var path strings.Builder
	fmt.Fprintf(&path, "q %.3f %.3f %.3f rg %.4f 0 0 %.4[4]f %.2f %.2f cm\n", float64(s.ink.R)/255, float64(s.ink.G)/255,
		float64(s.ink.B)/255,
		size/pointSize, x/pointSize, (pageHeight-y)/pointSize)
	var pen ot.SegmentPoint
	for _, segment := range line.Outline {
		points := segment.ArgsSlice()
		if segment.Op == ot.SegmentOpQuadTo { // PDF has only cubic curves
			toward := func(end ot.SegmentPoint) ot.SegmentPoint {
				return ot.SegmentPoint{X: mix(end.X, points[0].X, 2.0/3), Y: mix(end.Y, points[0].Y, 2.0/3)}
			}
			points = []ot.SegmentPoint{toward(pen), toward(points[1]), points[1]}
		}
		for _, pen = range points {
			fmt.Fprintf(&path, "%.4f %.4f ", pen.X, pen.Y)
		}
		path.WriteString([]string{"m\n", "l\n", "c\n", "c\n"}[segment.Op])
	}
	if len(line.Outline) > 0 {
		p.RawWriteStr(path.String() + "f Q")
	}
}

// wrap breaks a text between words, keeping a number with its unit.
func (p *paper) wrap(s style, width float64, text string) []string {
	var words, lines []string
	for _, word := range strings.Fields(text) {
		if len(words) > 0 && (strings.TrimRight(word, ",.)") == "mm" || strings.HasPrefix(word, "degrees")) {
			words[len(words)-1] += " " + word
		} else {
			words = append(words, word)
		}
	}
	for _, word := range words {
		if last := len(lines) - 1; last >= 0 && p.width(s, lines[last]+" "+word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, p.split(s, width, word)...)
		}
	}
	return lines
}

// split breaks a word that is wider than a line, as a sentence is in a script without spaces.
func (p *paper) split(s style, width float64, word string) (lines []string) {
	for runes := []rune(word); len(runes) > 0; {
		fit := min(len(runes), 200)
		if p.width(s, string(runes[:fit])) > width {
			fit = max(1, sort.Search(fit, func(n int) bool { return p.width(s, string(runes[:n+1])) > width }))
		}
		lines, runes = append(lines, string(runes[:fit])), runes[fit:]
	}
	return lines
}
