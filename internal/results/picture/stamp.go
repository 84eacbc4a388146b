package picture

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
)

// RetractedMark is what a report says once it has been withdrawn.
const RetractedMark = "RETRACTED: DO NOT USE"

// stamp draws the mark in a red band along the top of an A4 page, and in outline across it.
const stamp = `q 0.75 0.1 0.1 rg 0.75 0.1 0.1 RG 0 812 596 30 re f
BT 1 g /Stamp 16 Tf 196 818 Td (` + RetractedMark + `) Tj ET
BT 1 Tr 1.5 w /Stamp 56 Tf 0.6 0.8 -0.8 0.6 100 125 Tm (` + RetractedMark + `) Tj ET Q`

var (
	// fpdf ends a file with one table of the objects' offsets, from object 1 on, and a trailer (ISO 32000-1, 7.5).
	pdfEnd       = regexp.MustCompile(`(?s)^xref\n0 \d+\n0{10} 65535 f \n(.*?)trailer\n<<\n/Size \d+\n(.*)>>\nstartxref\n`)
	pageContents = regexp.MustCompile(`/Contents (\d+ 0 R)`)
)

// StampRetracted returns a copy of a PDF that this package wrote, with RetractedMark on each page. It appends an
// incremental update (ISO 32000-1, 7.5.6), so it needs neither the scan nor any drawing.
func StampRetracted(pdf []byte) ([]byte, error) {
	table := bytes.LastIndex(pdf, []byte("\nxref\n")) + 1
	end := pdfEnd.FindSubmatch(pdf[table:])
	if end == nil {
		return nil, errors.New("the PDF has no table of objects")
	}
	const entrySize = 20
	entries, trailer, stampNumber := end[1], end[2], len(end[1])/entrySize+1
	out, newTable, pages := bytes.Clone(pdf), "xref\n", 0
	write := func(number int, object []byte) {
		newTable += fmt.Sprintf("%d 1\n%010d 00000 n \n", number, len(out))
		out = fmt.Appendf(out, "%d 0 obj\n%s\nendobj\n", number, object)
	}
	for number := 1; number < stampNumber; number++ {
		offset, err := strconv.ParseUint(string(entries[(number-1)*entrySize:][:10]), 10, 31)
		if err != nil || int(offset) > table {
			return nil, errors.New("the PDF's table of objects is damaged")
		}
		object, _, _ := bytes.Cut(pdf[offset:], []byte("\nendobj"))
		switch _, object, _ = bytes.Cut(object, []byte("obj\n")); {
		case bytes.HasPrefix(object, []byte("<</Type /Page\n")):
			write(number, pageContents.ReplaceAll(object, fmt.Appendf(nil, "/Contents [$1 %d 0 R]", stampNumber)))
			pages++
		case bytes.HasPrefix(object, []byte("<<\n/ProcSet")): // All pages share these resources.
			write(number, bytes.Replace(object, []byte("/Font <<"),
				[]byte("/Font <<\n/Stamp <</Type /Font /Subtype /Type1 /BaseFont /Helvetica-Bold>>"), 1))
		}
	}
	if pages == 0 {
		return nil, errors.New("the PDF has no page")
	}
	write(stampNumber, fmt.Appendf(nil, "<</Length %d>>\nstream\n%s\nendstream", len(stamp), stamp))
	return fmt.Appendf(out, "%strailer\n<<\n/Size %d\n/Prev %d\n%s>>\nstartxref\n%d\n%%%%EOF\n",
		newTable, stampNumber+1, table, trailer, len(out)), nil
}
