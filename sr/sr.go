// Package sr writes an analysis as DICOM objects in the study of its scan.
package sr

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/dicom"
	"dentinel/internal/results/picture"
	"dentinel/internal/volume"
	"dentinel/pipeline"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Object is one result.
type Object struct {
	Kind              Kind
	SOPClassUID       string
	SOPInstanceUID    string
	SeriesInstanceUID string
	// Data is a DICOM file in explicit VR little endian. A large segmentation is also deflated.
	Data []byte
}

// Input is an analysis with its scan.
type Input struct {
	// Scan needs no voxels: the pictures come from View.
	Scan    *volume.Scan
	View    *picture.View
	Anatomy *anatomy.Map
	Record  evidence.Record
	Report  report.Report
	// Rewriting is how Report came from the draft, if a language model was asked.
	Rewriting report.Rewriting
	// KeyImages are JPEG files, by the IDs of the record's notes.
	KeyImages map[string][]byte
	Options   Options
}

// NewInput prepares an analysis for Build, and cuts from the scan what the pictures will show.
// The caller then sets Options.Seed.
func NewInput(scan *pipeline.Scan, analysis *pipeline.Analysis) (Input, error) {
	view, err := picture.NewView(scan.Volume, analysis.Anatomy, analysis.Grey)
	if err != nil {
		return Input{}, fmt.Errorf("drawing the results: %w", err)
	}
	labels, err := view.Anatomy()
	if err != nil {
		return Input{}, err
	}
	return Input{Scan: scan, View: view, Anatomy: labels, Record: analysis.Record, Report: analysis.Report}, nil
}

// Options tell one set of results from another.
type Options struct {
	// Seed and Revision decide every new UID, so the seed must cover all that affects the results.
	Seed string
	// Revision counts from 1, which is also what 0 means.
	Revision int
	// Predecessors are the results in the same study that these replace. Their Data is not needed.
	Predecessors []Object
	// Time is when the results were made; the zero Time means now.
	Time time.Time
	// Universal adds Universal tooth numbers to the pictures, beside the FDI ones.
	Universal bool
	// Site heads the PDF.
	Site Site
	// Sections adds the planning pages' sections as a series of images.
	Sections bool
	// FractionalSeg gives the segmentation a byte for each pixel if its frames would otherwise begin within a byte.
	FractionalSeg bool
	// Signature makes the results VERIFIED. Without it they are drafts.
	Signature *Signature
}

// Site is the name and the logo of who issues the reports.
type Site = picture.Site

// Build returns the result objects of an analysis, the reports first.
func Build(in Input) ([]Object, error) {
	if in.Scan == nil || in.View == nil || in.Anatomy == nil {
		return nil, errors.New("result objects need the scan, its view and its anatomy")
	}
	set, err := newResultSet(in.Scan.Header, in.Scan.Slices, in.Options)
	if err != nil {
		return nil, err
	}
	set.model = in.Record.Model
	set.drawn = sync.OnceValues(func() (picture.Pictures, error) { return set.draw(in) })
	results := make([]result, len(objectTypes))
	var group errgroup.Group
	for i, t := range objectTypes {
		group.Go(func() (err error) { results[i], err = t.write(set, t.series, in); return err })
	}
	var sections []result
	if in.Options.Sections {
		group.Go(func() (err error) { sections, err = set.sections(in); return err })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	return encode(append(results, sections...)...)
}

// NotAnalysed returns a short report that says why a scan has no results, so that silence never
// reads as a normal finding. The header is that of any instance of the scan.
func NotAnalysed(header *dicom.Dataset, reason string, options Options) (Object, error) {
	var source []volume.Slice
	if uid := header.String(dicom.SOPInstanceUID); uid != "" && header.String(dicom.SOPClassUID) != "" {
		source = []volume.Slice{{SOPClassUID: header.String(dicom.SOPClassUID), SOPInstanceUID: uid}}
	}
	set, err := newResultSet(header, source, options)
	if err != nil {
		return Object{}, err
	}
	objects, err := encode(set.refusal(reason))
	if err != nil {
		return Object{}, err
	}
	return objects[0], nil
}

// A resultSet holds what all the objects of one revision share.
type resultSet struct {
	Options
	header *dicom.Dataset
	slices []volume.Slice
	model  evidence.Model
	// drawn returns the pictures, which are drawn once for all the objects that show them.
	drawn func() (picture.Pictures, error)
}

func newResultSet(header *dicom.Dataset, slices []volume.Slice, options Options) (*resultSet, error) {
	switch {
	case header == nil:
		return nil, errors.New("result objects need a scan that came as DICOM")
	case options.Seed == "":
		return nil, errors.New("result objects need a seed for their UIDs")
	case options.Signature != nil && longString(options.Signature.Name) == "":
		return nil, errors.New("a signature needs a name")
	}
	options.Revision = max(options.Revision, 1)
	if options.Time.IsZero() {
		options.Time = time.Now()
	}
	// Timezone Offset From UTC applies to every time in an object, so our times are converted to the source's offset.
	if zoned, err := time.Parse("-0700", header.String(dicom.TimezoneOffsetFromUTC)); err == nil {
		_, offset := zoned.Zone()
		options.Time = options.Time.In(time.FixedZone("", offset))
	}
	if header.String(dicom.SeriesInstanceUID) == "" {
		slices = nil // nothing can refer to an instance without naming its series
	}
	return &resultSet{Options: options, header: header, slices: slices}, nil
}

func (s *resultSet) uid(parts ...string) string {
	return dicom.DeriveUID(append([]string{"result", s.Seed, strconv.Itoa(s.Revision)}, parts...)...)
}

// A result is an object before it is encoded.
type result struct {
	kind Kind
	*dicom.Dataset
	// pixels take the place of the data set's PixelData, if they are not nil.
	pixels   dicom.Pixels
	deflated bool
}

func (r result) write(file *bytes.Buffer) error {
	if r.deflated {
		return dicom.WritePixels(file, r.Dataset, dicom.DeflatedExplicitVRLittleEndian, r.pixels)
	}
	size := len(r.Bytes(dicom.PixelData))
	if r.pixels != nil {
		size = int(r.pixels.Size())
	}
	file.Grow(size * 5 / 4) // This saves growing the buffer many times.
	return dicom.WritePixels(file, r.Dataset, dicom.ExplicitVRLittleEndian, r.pixels)
}

func encode(results ...result) ([]Object, error) {
	objects := make([]Object, len(results))
	for i, r := range results {
		var file bytes.Buffer
		if err := r.write(&file); err != nil {
			return nil, fmt.Errorf("encoding the %s object: %w", r.kind, err)
		}
		objects[i] = Object{
			r.kind, r.String(dicom.SOPClassUID), r.String(dicom.SOPInstanceUID), r.String(dicom.SeriesInstanceUID), file.Bytes(),
		}
	}
	return objects, nil
}
