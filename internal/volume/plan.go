package volume

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync/atomic"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
)

// Limits on a scan.
const (
	MinSlices = 16
	MaxSlices = 2 * dicom.MaxFrames // frames in a series, those left out included
	MaxVoxels = 1 << 30

	finestMM, coarsestMM = 0.01, 10.0 // spacing of voxels
	farthestMM           = 1e5        // of a position from the origin
)

var (
	// ErrNotAScan marks a series that is not meant to be a volume, such as a scout or a report.
	ErrNotAScan = errors.New("not a 3D scan")
	// ErrIncomplete marks a series that may be usable once more slices arrive.
	ErrIncomplete = errors.New("the scan is incomplete")
	// ErrFragment is an ErrIncomplete for a series of too few slices, of which a study may have hundreds.
	ErrFragment = fmt.Errorf("%w", ErrIncomplete)
)

// Options supply what a modality's headers leave out or get wrong.
type Options struct {
	// SliceDirection is one of Directions, or "". It counts only where the slices have no positions of their own.
	SliceDirection string
	// Axes are those that the coordinates in the headers really have. With "" they are LPS.
	Axes Axes
	// Charset is for headers that name no character set; see dicom.Dataset.AssumeCharset.
	Charset string
}

// Check returns an error for a value that is not known.
func (o Options) Check() error {
	if _, ok := directions[o.SliceDirection]; !ok && o.SliceDirection != "" {
		return fmt.Errorf("unknown slice direction %q; use one of %s", o.SliceDirection, strings.Join(Directions, ", "))
	}
	return cmp.Or(o.axes().Check(), dicom.CheckCharset(o.Charset))
}

func (o Options) axes() Axes { return cmp.Or(o.Axes, LPS) }

// Restates reports whether the options overrule the coordinates in the headers.
func (o Options) Restates() bool { return o.axes() != LPS }

// Plan is a stack of slices, chosen and placed by their headers alone.
type Plan struct {
	Grid           Grid
	Header         *dicom.Dataset // as in Scan
	Reconstruction Reconstruction
	// LeftOut says what the series holds beside the stack.
	LeftOut []string
	// DirectionStated is set where Options.SliceDirection placed the slices.
	DirectionStated bool
	// PossiblyIncomplete is set where the stack is usable, but the headers hint at more of it.
	PossiblyIncomplete bool

	stack  []*frame
	twins  map[*frame]*frame // from a duplicate frame to the frame in the stack that has the same header
	uneven bool
}

// PlanSeries plans the volume of one series. Of sources that are one instance, the last counts.
// An error names its cause, and no patient.
func PlanSeries(ctx context.Context, sources []Source, options Options) (*Plan, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	instances, err := readInstances(ctx, sources)
	if err != nil {
		return nil, err
	}
	plan := &Plan{}
	frames, err := plan.gather(instances)
	if err != nil {
		return nil, err
	}
	restate(frames, options.axes())
	stack, others := largestGroup(frames)
	if err := checkGeometry(stack, others); err != nil {
		return nil, err
	}
	if !positioned(stack) {
		if err := placeByDirection(stack, options.SliceDirection); err != nil {
			return nil, err
		}
		plan.DirectionStated = true
	}
	if err := plan.arrange(stack); err != nil {
		return nil, err
	}
	if err := checkSize(plan.Grid.Size); err != nil {
		return nil, err
	}
	plan.leaveOut(len(others), "image", " of another size, orientation or spacing")
	plan.PossiblyIncomplete = plan.PossiblyIncomplete || plan.stack[0].announced > len(instances) || plan.continues(frames)
	if plan.Header, err = sourceHeader(plan.stack[0].source, options.Charset); err != nil {
		return nil, err
	}
	plan.Reconstruction = newReconstruction(plan.Grid, plan.Header)
	if options.Restates() { // Results must not claim the coordinates of the source.
		plan.Header.Delete(dicom.FrameOfReferenceUID)
	}
	return plan, nil
}

// FirstHeader returns the first header that can be read, as in Scan, for a series that cannot be planned. It may be
// nil.
func FirstHeader(sources []Source, options Options) *dicom.Dataset {
	for _, source := range sources {
		if header, err := sourceHeader(source, options.Charset); err == nil && header.Has(dicom.StudyInstanceUID) {
			return header
		}
	}
	return nil
}

func sourceHeader(source Source, charset string) (*dicom.Dataset, error) {
	file, err := readHeader(source)
	if err != nil {
		return nil, err
	}
	return file.Delete(dicom.PerFrameFunctionalGroupsSequence), file.AssumeCharset(charset)
}

func readInstances(ctx context.Context, sources []Source) ([]*instance, error) {
	tooMany := fmt.Errorf("the series goes %w of %d images", dicom.ErrLimit, MaxSlices)
	if len(sources) > MaxSlices {
		return nil, tooMany
	}
	instances := make([]*instance, len(sources))
	var frames atomic.Int64
	err := each(ctx, len(sources), func(i int) error {
		instances[i] = readInstance(sources[i], cmp.Or(sources[i].name, fmt.Sprintf("image %d", i+1)))
		if frames.Add(int64(len(instances[i].frames))) > MaxSlices {
			return tooMany
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return lastVersions(instances), nil
}

// lastVersions drops each instance that comes again later.
func lastVersions(instances []*instance) []*instance {
	onlyUID := !slices.ContainsFunc(instances, func(in *instance) bool { return in.uid != instances[0].uid })
	var kept []*instance
	later := map[string][]*instance{}
	for _, in := range slices.Backward(instances) {
		if in.uid == "" || !slices.ContainsFunc(later[in.uid], func(other *instance) bool {
			return SameSlice(in.place, other.place, onlyUID)
		}) {
			kept, later[in.uid] = append(kept, in), append(later[in.uid], in)
		}
	}
	if len(kept) == 1 && len(instances) >= MinSlices && kept[0].layout.Frames == 1 {
		return instances // Nothing tells the slices apart, which is for the refusal to say.
	}
	slices.Reverse(kept)
	return kept
}

// gather returns the frames that could be slices, once it knows that they are of one patient.
func (p *Plan) gather(instances []*instance) ([]*frame, error) {
	var frames []*frame
	skipped := map[string]int{}
	var bare error
	for _, in := range instances {
		if errors.Is(in.err, errBare) {
			bare, in.skip, p.PossiblyIncomplete = in.err, "imageless file", true
		} else if in.err != nil {
			return nil, in.err
		}
		if in.skip != "" {
			skipped[in.skip]++
		}
		frames = append(frames, in.frames...)
	}
	for _, kind := range slices.Sorted(maps.Keys(skipped)) {
		p.leaveOut(skipped[kind], kind, "")
	}
	if len(frames) == 0 && bare != nil {
		return nil, bare
	} else if len(frames) == 0 {
		return nil, fmt.Errorf("%w: the series holds %s", ErrNotAScan, cmp.Or(strings.Join(p.LeftOut, " and "), "nothing"))
	}
	for _, f := range frames {
		if len(frames) < MinSlices { // A single truncated file is reported as truncated.
			if err := f.source.read(dicom.CheckWhole); err != nil {
				return nil, fmt.Errorf("%s: %w", f.name, err)
			}
		}
		if f.patient != frames[0].patient {
			return nil, errors.New(
				"the series holds images of more than one patient; correct it on the scanner and send it again")
		} else if f.study != frames[0].study {
			return nil, errors.New("the series holds images of more than one study; correct it on the scanner and send it again")
		}
	}
	return frames, nil
}

func (p *Plan) leaveOut(n int, noun, qualifier string) {
	if n > 0 {
		p.LeftOut = append(p.LeftOut, count(n, noun)+qualifier)
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}

// largestGroup finds the most frames of one size, orientation and spacing. A tie goes to the most pixels, then to the
// most axial.
func largestGroup(frames []*frame) (group, others []*frame) {
	var all [][]*frame
	for _, f := range frames {
		if i := slices.IndexFunc(all, func(g []*frame) bool { return g[0].matches(f) }); i >= 0 {
			all[i] = append(all[i], f)
		} else {
			all = append(all, []*frame{f})
		}
	}
	level := func(f *frame) float64 { return math.Abs(r3.Cross(f.across, f.down).Z) }
	group = slices.MaxFunc(all, func(a, b []*frame) int {
		return cmp.Or(cmp.Compare(len(a), len(b)), cmp.Compare(a[0].layout.FrameBytes(), b[0].layout.FrameBytes()),
			cmp.Compare(level(a[0]), level(b[0])))
	})
	for _, g := range all {
		if g[0] != group[0] {
			others = append(others, g...)
		}
	}
	return group, others
}

func checkGeometry(stack, others []*frame) error {
	f := stack[0]
	oriented, spaced := f.across != r3.Vec{}, f.spacing[0] != 0
	switch few := len(stack) < MinSlices; {
	case few && f.axial && len(others) >= MinSlices:
		return errors.New("the slices differ in orientation, size or spacing, so they form no stack")
	case few && (!oriented || !spaced || !f.placed || !f.axial || len(others) >= len(stack)):
		return fmt.Errorf("%w: the series holds %s and no stack of slices",
			ErrNotAScan, count(len(stack)+len(others), "image"))
	case few:
		return tooFew(len(stack))
	case !oriented:
		return fmt.Errorf("the slices have no valid orientation in %v, so left cannot be told from right; "+
			"export the scan again", dicom.ImageOrientationPatient)
	case !spaced:
		return fmt.Errorf("the slices have no valid pixel spacing in %v; export the scan again", dicom.PixelSpacing)
	}
	return nil
}

func tooFew(n int) error {
	return fmt.Errorf("%w: it has %s, and at least %d are needed; send the rest, with one series UID on all of them",
		ErrFragment, count(n, "slice"), MinSlices)
}

func checkSize(size [3]int) error {
	if float64(size[0])*float64(size[1])*float64(size[2]) > MaxVoxels {
		return fmt.Errorf("%d×%d×%d voxels go %w of %d; export the scan with larger voxels",
			size[0], size[1], size[2], dicom.ErrLimit, MaxVoxels)
	}
	return nil
}

// continues reports whether more than a few frames that were left out could belong beyond the stack's ends.
func (p *Plan) continues(frames []*frame) bool {
	first, last := p.stack[0], p.stack[len(p.stack)-1]
	beyond := 0
	for _, f := range frames {
		switch depth := r3.Dot(f.position, first.normal()); {
		case f.across == r3.Vec{} || !f.placed:
			if f.layout.Rows == first.layout.Rows && f.layout.Columns == first.layout.Columns {
				beyond++
			}
		case math.Abs(r3.Dot(f.normal(), first.normal())) > 0.9 &&
			(depth < first.depth-samePlaceMM || depth > last.depth+samePlaceMM):
			beyond++
		}
	}
	return beyond > few(p.stack)
}
