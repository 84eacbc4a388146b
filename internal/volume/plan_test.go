package volume

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/dicom"
	"dentinel/internal/testkit/must"
)

func plain() series { return seriesOf(axial, "") }

func stepped(across, down, on r3.Vec) series {
	return seriesOf(Grid{axial.Size, axial.Origin, [3]r3.Vec{across, down, on}}, "")
}

func sagittal() series { return stepped(r3.Vec{Y: 0.4}, r3.Vec{Z: -0.6}, r3.Vec{X: 0.5}) }

func besideTheStack(n int) series {
	return seriesOf(Grid{[3]int{12, 10, n}, r3.Add(axial.Origin, r3.Vec{X: 3}), axial.Steps}, "beside").spoiled()
}

func TestFormsThatGiveTheObject(t *testing.T) {
	all := span(0, 1, 40)
	for name, c := range map[string]struct {
		series  series
		leftOut string
	}{
		"plain":               {series: plain()},
		"top down":            {series: stepped(r3.Vec{X: 0.4}, r3.Vec{Y: 0.6}, r3.Vec{Z: -0.5})},
		"negative row cosine": {series: stepped(r3.Vec{X: -0.4}, r3.Vec{Y: 0.6}, r3.Vec{Z: 0.5})},
		"both cosines":        {series: stepped(r3.Vec{X: -0.4}, r3.Vec{Y: -0.6}, r3.Vec{Z: 0.5})},
		"transposed":          {series: stepped(r3.Vec{Y: 0.4}, r3.Vec{X: 0.6}, r3.Vec{Z: 0.5})},
		"coronal":             {series: stepped(r3.Vec{X: 0.4}, r3.Vec{Z: -0.6}, r3.Vec{Y: 0.5})},
		"sagittal":            {series: sagittal()},
		"gantry tilt":         {series: stepped(r3.Vec{X: 0.4}, r3.Vec{Y: 0.54, Z: -0.25}, r3.Vec{Z: 0.5})},
		"all numbered 1":      {series: plain().set(dicom.InstanceNumber, "1").shuffled()},
		"one UID for all":     {series: plain().set(dicom.SOPInstanceUID, "1.2")},
		"one UID and number":  {series: plain().set(dicom.SOPInstanceUID, "1.2").set(dicom.InstanceNumber, "1")},
		"a UID for every five": {series: plain().each(func(k int, d *dicom.Dataset) {
			d.Set(dicom.SOPInstanceUID, fmt.Sprint("1.", k/5))
		})},
		"wrong thickness":     {series: plain().set(dicom.SliceThickness, "2").set(dicom.SpacingBetweenSlices, "1")},
		"slashes in its type": {series: plain().set(dicom.ImageType, "DERIVED/SECONDARY/MPR")},
		"secondary capture":   {series: plain().set(dicom.SOPClassUID, dicom.SecondaryCaptureImageStorage)},
		"no rescale":          {series: plain().without(dicom.RescaleIntercept).set(dicom.RescaleSlope, "0")},
		"a frame of reference for each slice": {series: plain().each(func(k int, d *dicom.Dataset) {
			d.Set(dicom.FrameOfReferenceUID, fmt.Sprint("1.", k))
		})},
		"two acquisitions end to end": {
			series: plain().each(func(k int, d *dicom.Dataset) { d.SetInt(dicom.AcquisitionNumber, k/35) }),
		},

		"unsigned with intercept": {
			series: plain().bits(16, 16, 15, 0).stored(func(_, v int) int { return v + 40000 }).set(dicom.RescaleIntercept,
				"-40000"),
		},
		"12 bits under junk": {
			series: plain().bits(16, 12, 11, 1).stored(func(_, v int) int { return (v-1000)&0xFFF | 0x5000 }).
				set(dicom.RescaleIntercept, "1000"),
		},
		"12 bits at the top": {series: plain().bits(16, 12, 15, 0).stored(func(_, v int) int { return v<<4 | 9 })},
		"negative slope":     {series: plain().stored(func(_, v int) int { return -v }).set(dicom.RescaleSlope, "-1")},
		"rescale for each slice": {series: plain().stored(func(k, v int) int { return (v + k) << (k % 3) }).
			each(func(k int, d *dicom.Dataset) {
				d.SetFloat(dicom.RescaleSlope, 1/float64(int(1)<<(k%3))).SetInt(dicom.RescaleIntercept, -k)
			})},

		"enhanced, out of order": {
			series: plain().shuffled().enhanced(dicom.EnhancedCTImageStorage, dicom.PlaneOrientationSequence,
				dicom.PixelMeasuresSequence),
		},
		"craniofacial, per frame": {series: sagittal().enhanced(dicom.XRay3DCraniofacialImageStorage)},
		"groups under legacy CT":  {series: plain().enhanced(dicom.CTImageStorage)},
		"concatenation": {
			series: append(plain()[25:].enhanced(dicom.EnhancedCTImageStorage),
				plain()[:25].enhanced(dicom.EnhancedCTImageStorage)...),
		},
		"a slice sent again": {series: append(plain()[7:8].spoiled(), plain()...)},

		"scout": {
			append(seriesAt("scout", 3).spoiled().set(dicom.ImageType, "ORIGINAL", "PRIMARY", "LOCALIZER"), plain()...),
			"1 scout image",
		},
		"unmarked scouts": {
			append(sagittal()[:2].set(dicom.SOPInstanceUID), plain()...), "2 images of another size, orientation or spacing",
		},
		"picture without geometry": {
			append(seriesAt("x", 3).without(dicom.ImageOrientationPatient, dicom.PixelSpacing), plain()...),
			"1 image of another",
		},
		"repeats under new UIDs": {
			append(seriesAt("again", span(0, 2, 20)...).set(dicom.InstanceNumber, "1"), plain()...), "20 slices repeating",
		},
		"all repeated": {append(seriesAt("again", all...), plain()...), "40 slices repeating"},
		"second stack, same planes": {
			append(plain(), seriesAt("second", span(20, 1, 5)...).spoiled()...), "5 slices repeating",
		},
		"second stack between planes": {
			append(seriesAt("second", span(20.5, 1, 6)...).spoiled(), plain()...), "6 slices repeating",
		},
		"second stack past the end": {
			append(seriesAt("second", span(36.3, 1, 6)...).spoiled(), plain()...), "6 slices repeating",
		},
		"second stack very close": {
			append(seriesAt("second", span(10.06, 1, 6)...).spoiled(), plain()...), "6 slices repeating",
		},
		"second stack, other step": {
			append(seriesAt("second", span(10.2, 1.7, 6)...).spoiled(), plain()...), "6 slices repeating",
		},
		"second stack to the side": {append(besideTheStack(6), plain()...), "6 slices repeating"},
		"second acquisition": {
			append(seriesAt("second", span(0.5, 1, 39)...).spoiled().set(dicom.AcquisitionNumber, "2"), plain()...),
			"39 slices repeating",
		},
		"a stray slice far off": {
			append(seriesAt("stray", 90).set(dicom.ImageType, "DERIVED"), plain()...), "1 slice repeating",
		},
		"second kernel": {
			append(seriesAt("second", all[:30]...).spoiled().set(dicom.ConvolutionKernel, "SOFT"), plain()...),
			"30 slices repeating",
		},
	} {
		t.Run(name, func(t *testing.T) {
			plan, scan, err := load(t, c.series.spool(t), Options{})
			must.Succeed(t, err)
			leftOut := strings.Join(plan.LeftOut, "; ")
			if scan.Size != axial.Size || scan.Resampled || plan.PossiblyIncomplete || scan.voxelVolume() <= 0 ||
				!strings.HasPrefix(leftOut, c.leftOut) || (leftOut == "") != (c.leftOut == "") {
				t.Fatalf("got %+v, resampled %v, possibly incomplete %v, without %q",
					scan.Grid, scan.Resampled, plan.PossiblyIncomplete, leftOut)
			}
			expectObject(t, scan.Volume, 1, unchanged)
		})
	}
}

func TestRandomGeometryGivesTheObject(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	point := func() r3.Vec {
		return r3.Vec{X: random.NormFloat64(), Y: random.NormFloat64(), Z: random.NormFloat64()}
	}
	for trial := range 60 {
		turn := r3.NewRotation(6*random.Float64(), point())
		step := func() float64 { return (0.2 + random.Float64()) * float64(1-2*random.IntN(2)) }
		on := r3.Scale(step(), r3.Vec{Y: 0.5 * random.Float64(), Z: 1})
		g := Grid{[3]int{2 + random.IntN(9), 2 + random.IntN(9), MinSlices + random.IntN(9)}, r3.Scale(20, point()),
			[3]r3.Vec{turn.Rotate(r3.Vec{X: step()}), turn.Rotate(r3.Vec{Y: step()}), turn.Rotate(on)}}
		s := seriesOf(g, "").each(func(_ int, d *dicom.Dataset) { // as scanners round them
			p := d.Floats(dicom.ImagePositionPatient)
			d.Set(dicom.ImagePositionPatient, fmt.Sprintf(`%.2f\%.2f\%.2f`, p[0], p[1], p[2]))
		})
		random.Shuffle(len(s), func(i, j int) { s[i], s[j] = s[j], s[i] })
		if trial%2 == 0 {
			s = s.enhanced(dicom.EnhancedCTImageStorage)
		}
		_, scan, err := load(t, s.spool(t), Options{})
		if err != nil || scan.Size != g.Size {
			t.Fatalf("trial %d: %v", trial, err)
		}
		expectObject(t, scan.Volume, 1, unchanged)
		for k, slice := range scan.Slices {
			image := s[slices.IndexFunc(s, func(d *dicom.Dataset) bool {
				return d.String(dicom.SOPInstanceUID) == slice.SOPInstanceUID
			})]
			if slice.Frame > 0 {
				image = image.Items(dicom.PerFrameFunctionalGroupsSequence)[slice.Frame-1].Item(dicom.PlanePositionSequence)
			}
			if at := vec(image.Floats(dicom.ImagePositionPatient)); r3.Norm(r3.Sub(at, scan.Point(0, 0, float64(k)))) > 0.02 {
				t.Fatalf("trial %d: slice %d refers to the image at %v", trial, k, at)
			}
		}
	}
}

func TestUnevenSlicesAreResampled(t *testing.T) {
	random, jittered := rand.New(rand.NewPCG(3, 4)), span(0, 1, 40)
	for k := 1; k < 39; k++ {
		jittered[k] += 0.4*random.Float64() - 0.2
	}
	for name, planes := range map[string][]float64{
		"jitter":                  jittered,
		"wider above":             append(span(0, 1, 20), span(21, 2, 10)...),
		"wider at the ends":       slices.Concat(span(0, 1.5, 6), span(9, 1, 22), span(31.5, 1.5, 6)),
		"two blocks that overlap": append(span(0, 1, 20), span(19.4, 1, 20)...),
	} {
		t.Run(name, func(t *testing.T) {
			plan, scan, err := load(t, seriesAt("", planes...).spool(t), Options{})
			must.Succeed(t, err)
			if top := scan.Point(0, 0, float64(scan.Size[2]-1)); !scan.Resampled || plan.PossiblyIncomplete ||
				len(scan.Slices) != len(planes) ||
				r3.Norm(r3.Sub(top, axial.Point(0, 0, slices.Max(planes)))) > 1e-6 {
				t.Fatalf("got %+v from %d slices", scan.Grid, len(scan.Slices))
			}
			expectObject(t, scan.Volume, 1, unchanged)
		})
	}
}

func TestOnePixelSpacingCountsForBoth(t *testing.T) {
	square := stepped(r3.Vec{X: 0.4}, r3.Vec{Y: 0.4}, r3.Vec{Z: 0.5})
	for _, spacing := range []string{"0.4", `0.4\`} {
		_, scan, err := load(t, square.set(dicom.PixelSpacing, spacing).spool(t), Options{})
		must.Succeed(t, err)
		expectObject(t, scan.Volume, 1, unchanged)
	}
}

func TestPositionsWithTooFewDecimals(t *testing.T) {
	rounded := func(step r3.Vec, format string) series {
		return stepped(r3.Vec{X: 0.4}, r3.Vec{Y: 0.6}, step).each(func(_ int, d *dicom.Dataset) {
			p := d.Floats(dicom.ImagePositionPatient)
			d.Set(dicom.ImagePositionPatient, fmt.Sprintf(format, p[0]), fmt.Sprintf(format, p[1]),
				fmt.Sprintf(format, p[2]+1e-6))
		})
	}
	for _, c := range []struct {
		step       r3.Vec
		format     string
		unnumbered bool
	}{
		{r3.Vec{Z: 0.15}, "%.1f", false}, {r3.Vec{Z: -0.15}, "%.1f", true}, {r3.Vec{Z: 0.125}, "%.1f", true},
		{r3.Vec{Z: 0.075}, "%.1f", false}, {r3.Vec{Z: 0.25}, "%.1f", false}, {r3.Vec{Z: 0.625}, "%.0f", false},
		{r3.Vec{Y: 0.03, Z: 0.16}, "%.1f", false},
	} {
		s := rounded(c.step, c.format).shuffled()
		if c.unnumbered {
			s.set(dicom.InstanceNumber, "1")
		}
		plan, scan, err := load(t, s.spool(t), Options{})
		if err != nil || scan.Resampled || plan.PossiblyIncomplete || scan.Size != axial.Size ||
			math.Abs(scan.Spacing()[2]/r3.Norm(c.step)-1) > 0.01 {
			t.Errorf("%+v: got %+v (%v)", c, plan, err)
		}
	}
	renumbered := func(s series) series {
		return s.each(func(k int, d *dicom.Dataset) { d.SetInt(dicom.InstanceNumber, k+1) })
	}
	for says, s := range map[string]series{
		"gap of 0.3 mm after slice 20": slices.Delete(rounded(r3.Vec{Z: 0.15}, "%.1f"), 20, 21),
		"gap of 0.2 mm after slice 20": renumbered(slices.Delete(rounded(r3.Vec{Z: 0.1}, "%.1f"), 20, 21)),
		"gap of 2 mm":                  rounded(r3.Vec{Z: 1}, "%.0f").shuffled()[:27],
	} {
		if _, _, err := load(t, s.spool(t), Options{}); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestHintsOfMoreSlices(t *testing.T) {
	for name, s := range map[string]series{
		"more were announced": plain().set(dicom.ImagesInAcquisition, "60"),
		"half came of the top": slices.DeleteFunc(plain(), func(d *dicom.Dataset) bool {
			n, _ := d.Int(dicom.InstanceNumber)
			return n > 25 && n%2 == 0
		}),
		"a file with no image": append(plain(),
			seriesAt("notes", 0).without(dicom.PixelData, dicom.Rows, dicom.BitsAllocated)...),
		"the top has other pixels": append(plain()[:25], plain()[25:].set(dicom.PixelSpacing, "0.7", "0.7")...),
		"the top has no positions": append(plain()[:25], plain()[25:].without(dicom.ImagePositionPatient)...),
	} {
		if plan, err := PlanSeries(t.Context(), s.spool(t), Options{}); err != nil || !plan.PossiblyIncomplete {
			t.Errorf("%s: no doubt (%v)", name, err)
		}
	}
}

func TestSeriesThatGiveNoVolume(t *testing.T) {
	one := func(class, modality string) series {
		return seriesAt("", 0).set(dicom.SOPClassUID, class).set(dicom.Modality, modality).without(dicom.ImagePositionPatient)
	}
	for name, c := range map[string]struct {
		series series
		kind   error
		says   string
	}{
		"one slice missing":    {slices.Delete(plain(), 20, 21), ErrIncomplete, "gap of 1 mm after slice 20"},
		"six missing":          {slices.Delete(plain(), 20, 26), ErrIncomplete, "gap of 3.5 mm"},
		"last but one missing": {slices.Delete(plain(), 38, 39), ErrIncomplete, "gap"},
		"every third missing":  {plain().shuffled()[:27], ErrIncomplete, "gap"},
		"a gap and an overlap": {
			append(slices.Delete(plain(), 35, 37), seriesAt("second", 10.5, 11.5)...), ErrIncomplete, "gap",
		},
		"a gap in the frames": {slices.Delete(plain(), 5, 8).enhanced(dicom.EnhancedCTImageStorage), ErrIncomplete, "gap"},
		"a slice has no place": {
			append(plain(), plain()[9:10].without(dicom.ImagePositionPatient)...), ErrIncomplete, "gap",
		},
		"only the start came": {plain()[:3], ErrFragment, "3 slices"},
		"all positions zero":  {plain().set(dicom.ImagePositionPatient, "0", "0", "0"), nil, "no positions"},
		"no positions":        {plain().without(dicom.ImagePositionPatient), nil, "no positions"},
		"legacy multi-frame":  {plain().legacy(), nil, "direction"},
		"one shared position": {
			plain().enhanced(dicom.EnhancedCTImageStorage, dicom.PlanePositionSequence), nil, "direction",
		},
		"moving in their plane": {stepped(r3.Vec{X: 0.4}, r3.Vec{Y: 0.6}, r3.Vec{X: 0.5}), nil, "positions"},
		"two stacks abreast":    {append(besideTheStack(40), plain()...), nil, "positions"},
		"two scans in one":      {append(seriesOf(axial, "second").spoiled(), plain()...), nil, "share a position"},
		"no orientation":        {plain().without(dicom.ImageOrientationPatient), nil, "orientation"},
		"zero orientation":      {plain().set(dicom.ImageOrientationPatient, `0\0\0\0\0\0`), nil, "orientation"},
		"parallel cosines":      {plain().set(dicom.ImageOrientationPatient, `1\0\0\1\0\0`), nil, "orientation"},
		"no spacing":            {plain().without(dicom.PixelSpacing), nil, "spacing"},
		"zero spacing":          {plain().set(dicom.PixelSpacing, "0", "0"), nil, "spacing"},
		"two patient IDs":       {append(plain()[1:], plain()[:1].set(dicom.PatientID, "T2")...), nil, "patient"},
		"two patient names":     {append(plain()[9:], plain()[:9].set(dicom.PatientName, "Other")...), nil, "patient"},
		"two studies":           {append(plain()[9:], plain()[:9].set(dicom.StudyInstanceUID, "1.2")...), nil, "study"},
		"frames without groups": {
			plain().enhanced(dicom.EnhancedCTImageStorage).set(dicom.NumberOfFrames, "39"), nil, "39 frames",
		},
		"no pixels": {
			append(plain()[1:], plain()[:1].without(dicom.PixelData)...), dicom.ErrNoImage, "image 40",
		},
		"only headers": {plain().without(dicom.PixelData, dicom.Rows, dicom.BitsAllocated), dicom.ErrNoImage, "no image"},
		"large, with no pixels": {
			plain().without(dicom.PixelData).set(dicom.NumberOfFrames, "99"), dicom.ErrNoImage, "no image",
		},
		"infinite values": {plain().set(dicom.RescaleSlope, "1e308"), nil, "rescale"},
		"too many frames": {plain().legacy().set(dicom.NumberOfFrames, "9000"), dicom.ErrLimit, "NumberOfFrames"},

		"scouts":          {plain()[:2].set(dicom.ImageType, "ORIGINAL/PRIMARY/LOCALIZER"), ErrNotAScan, "2 scout images"},
		"unmarked scouts": {append(seriesAt("front", 0), sagittal()[0]), ErrNotAScan, "2 images"},
		"a CT picture":    {one(dicom.CTImageStorage, "CT"), ErrNotAScan, "1 image"},
		"panoramic":       {one(dicom.DigitalXRayImageStorage, "PX"), ErrNotAScan, "panoramic"},
		"dose report":     {one(dicom.XRayRadiationDoseSRStorage, "SR"), ErrNotAScan, "dose report"},
		"MR": {
			plain().set(dicom.SOPClassUID, "1.2.840.10008.5.1.4.1.1.4").set(dicom.Modality, "MR"), ErrNotAScan, "non-CT",
		},
		"our own": {
			plain().enhanced(dicom.SegmentationStorage).set(dicom.Manufacturer, "Dentinel"), ErrNotAScan, "Dentinel result",
		},
	} {
		_, _, err := load(t, c.series.spool(t), Options{})
		switch {
		case err == nil || !strings.Contains(err.Error(), c.says) ||
			regexp.MustCompile(`Test|T1|\n`).MatchString(err.Error()):
			t.Errorf("%s: got %v", name, err)
		case c.kind != nil && !errors.Is(err, c.kind),
			c.kind == nil && (errors.Is(err, ErrIncomplete) || errors.Is(err, ErrNotAScan)):
			t.Errorf("%s: the wrong kind of error: %v", name, err)
		}
	}
}

func TestTooManyVoxelsAreRefusedFromTheHeaders(t *testing.T) {
	sources := seriesAt("", span(0, 1, 65)...).each(func(_ int, d *dicom.Dataset) {
		d.SetInt(dicom.Rows, dicom.MaxSide).SetInt(dicom.Columns, dicom.MaxSide)
	}).spool(t)
	if _, err := PlanSeries(t.Context(), sources, Options{}); !errors.Is(err, dicom.ErrTruncated) {
		t.Errorf("with the files' sizes known: %v", err)
	}
	for i := range sources {
		sources[i].Size = 0
	}
	if _, err := PlanSeries(t.Context(), sources, Options{}); !errors.Is(err, dicom.ErrLimit) {
		t.Errorf("got %v", err)
	}
}

func TestAPanicInAWorkerIsAnError(t *testing.T) {
	if err := each(t.Context(), 3, func(int) error { panic("odd header") }); !errors.Is(err, ErrPanic) {
		t.Fatalf("got %v", err)
	}
}

func TestStatedDirection(t *testing.T) {
	down := stepped(r3.Vec{X: -0.4}, r3.Vec{Y: 0.6}, r3.Vec{Z: -0.5})
	samePlace := func() series { return plain().set(dicom.ImagePositionPatient, "-3", "2", "-7") }
	for name, c := range map[string]struct {
		series          series
		direction, says string
	}{
		"upwards":             {plain().legacy(), "feet_to_head", ""},
		"downwards, mirrored": {down.legacy(), "head_to_feet", ""},
		"sagittal":            {sagittal().legacy(), "right_to_left", ""},
		"by number":           {samePlace().shuffled(), "feet_to_head", ""},
		"along the slices":    {plain().legacy(), "left_to_right", "does not cross"},
		"no thickness":        {plain().legacy().without(dicom.SliceThickness), "feet_to_head", "spacing"},
		"no order":            {samePlace().set(dicom.InstanceNumber, "1"), "feet_to_head", "order"},
		"a number missing":    {slices.Delete(samePlace(), 4, 5), "feet_to_head", "gap"},
		"unknown":             {plain(), "up", "use one of"},
	} {
		t.Run(name, func(t *testing.T) {
			plan, scan, err := load(t, c.series.spool(t), Options{SliceDirection: c.direction})
			if c.says != "" {
				if err == nil || !strings.Contains(err.Error(), c.says) {
					t.Fatalf("got %v", err)
				}
				return
			}
			if must.Succeed(t, err); !plan.DirectionStated {
				t.Error("the plan does not say that the direction was stated")
			}
			expectObject(t, scan.Volume, 1, unchanged)
		})
	}
	plan, scan, err := load(t, plain().spool(t), Options{SliceDirection: "head_to_feet"})
	if must.Succeed(t, err); plan.DirectionStated {
		t.Error("a stated direction overruled the positions")
	}
	expectObject(t, scan.Volume, 1, unchanged)
}

func TestGreyValuesGrowWithDensityAndFit(t *testing.T) {
	voxels := scanOf(axial).Voxels
	low, high := float64(slices.Min(voxels)), float64(slices.Max(voxels))
	padded := plain().each(func(_ int, d *dicom.Dataset) { d.SetInt(dicom.PixelPaddingValue, 30000) }).
		stored(func(_, v int) int {
			if v >= 1500 {
				return 30000
			}
			return v
		})
	for name, c := range map[string]struct {
		series series
		slack  float64
		grey   func(float64) float64
	}{
		"MONOCHROME1": {
			plain().stored(func(_, v int) int { return int(low+high) - v }).set(dicom.PhotometricInterpretation, "MONOCHROME1"),
			0, unchanged,
		},
		"8 bits": {
			plain().bits(8, 8, 7, 0).stored(func(_, v int) int { return v / 8 }), 1, func(v float64) float64 { return v / 8 },
		},
		"all 16 bits": {
			plain().bits(16, 16, 15, 0).stored(func(_, v int) int { return 40 * v }), 1,
			func(v float64) float64 { return v / high * 32767 },
		},
		"tiny slope": {plain().set(dicom.RescaleSlope, "0.00002"), 1, func(v float64) float64 { return v / high * 32767 }},
		"dense padding": {padded, 0, func(v float64) float64 {
			if v >= 1500 {
				return low
			}
			return v
		}},
	} {
		t.Run(name, func(t *testing.T) {
			_, scan, err := load(t, c.series.spool(t), Options{})
			must.Succeed(t, err)
			expectObject(t, scan.Volume, c.slack, c.grey)
		})
	}
}

func TestReconstructions(t *testing.T) {
	of := func(size int, spacing, x float64, edit func(series) series) Reconstruction {
		s := seriesOf(Aligned([3]int{size, size, size}, r3.Vec{X: x}, spacing), "")
		plan, err := PlanSeries(t.Context(), edit(s).spool(t), Options{})
		must.Succeed(t, err)
		return plan.Reconstruction
	}
	with := func(tag dicom.Tag, value string) func(series) series {
		return func(s series) series { return s.set(dicom.AcquisitionTime, "120000.5").set(tag, value) }
	}
	same := with(dicom.SeriesDescription, "")
	best := of(32, 0.5, 0, same)
	for name, c := range map[string]struct {
		other       Reconstruction
		same, worse bool
	}{
		"equal":            {best, true, false},
		"coarser":          {of(16, 1, 0, same), true, true},
		"finer, but small": {of(20, 0.25, 0, same), true, true},
		"wider, but thick": {of(16, 2, 0, same), true, true},
		"lossy":            {of(32, 0.5, 0, with(dicom.LossyImageCompression, "01")), true, true},
		"elsewhere":        {of(32, 0.5, 10, same), false, false},
		"a retake":         {of(32, 0.5, 0, with(dicom.AcquisitionTime, "120500")), false, false},
		"another study":    {of(32, 0.5, 0, with(dicom.StudyInstanceUID, "1.2")), false, false},
	} {
		if best.SameAcquisition(c.other) != c.same || c.other.SameAcquisition(best) != c.same ||
			best.Better(c.other) != c.worse || c.other.Better(best) {
			t.Errorf("%s is misjudged", name)
		}
	}
}

func TestStatedAxes(t *testing.T) {
	for header, stated := range map[Axes]Axes{"LPI": "LPI", "RAS": "RAS", "PSL": "SLP"} {
		wrong := &Volume{axial.Under(header), scanOf(axial).Voxels}
		_, scan, err := load(t, slicesOf(wrong).spool(t), Options{Axes: stated})
		must.Succeed(t, err)
		expectObject(t, scan.Volume, 1, unchanged)
		if header.Then(stated) != LPS || scan.voxelVolume() <= 0 || scan.Header.Has(dicom.FrameOfReferenceUID) {
			t.Errorf("%s: got %+v, in the frame of reference %q", stated, scan.Grid,
				scan.Header.String(dicom.FrameOfReferenceUID))
		}
	}
	for _, bad := range []Axes{"LP", "LLS", "lps", "LPSI"} {
		if (Options{Axes: bad}).Check() == nil {
			t.Errorf("%s passes", bad)
		}
	}
}
