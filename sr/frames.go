package sr

import (
	"io"
	"slices"

	"gonum.org/v1/gonum/spatial/r3"

	"dentinel/internal/analysis/anatomy"
)

// A run is a range of pixels that belong to one segment. It does not include its end.
type run struct{ first, end int32 }

// A frame is one plane of one segment. Nearly all its pixels are empty, so it keeps only its runs.
type frame struct {
	plane int
	runs  []run
}

// cutFrames returns the frames in which each label has a pixel. The planes begin at the origins.
func cutFrames(cutter *anatomy.Cutter, origins []r3.Vec) *[256][]frame {
	var framesOf [256][]frame
	var runsOf [256][]run
	for plane, origin := range origins {
		cutter.Cut(origin, func(label uint8, first, end int) {
			runsOf[label] = extend(runsOf[label], run{int32(first), int32(end)})
		})
		for label, runs := range runsOf {
			if len(runs) > 0 {
				framesOf[label], runsOf[label] = append(framesOf[label], frame{plane, slices.Clone(runs)}), runs[:0]
			}
		}
	}
	return &framesOf
}

func extend(runs []run, next run) []run {
	if n := len(runs); n > 0 && runs[n-1].end == next.first {
		runs[n-1].end = next.end
		return runs
	}
	return append(runs, next)
}

// thin keeps the frames of every nth plane, so that about the most remain, and returns n.
func thin(framesOf *[256][]frame, most int) int {
	stride := max(1, (countFrames(framesOf)+most-1)/most)
	for label, frames := range framesOf {
		framesOf[label] = slices.DeleteFunc(frames, func(f frame) bool { return f.plane%stride != 0 })
	}
	return stride
}

func countFrames(framesOf *[256][]frame) (count int) {
	for _, frames := range framesOf {
		count += len(frames)
	}
	return count
}

// makeEven adds empty frames until all of them fill an even number of bytes. Cornerstone refuses pixel data whose
// length includes the byte that would otherwise pad them.
func makeEven(framesOf *[256][]frame, stride, frameBits int) {
	for label, frames := range framesOf {
		for len(frames) > 0 && frames[0].plane > 0 && bytesOf(countFrames(framesOf), frameBits)%2 == 1 {
			frames = slices.Insert(frames, 0, frame{plane: frames[0].plane - stride})
			framesOf[label] = frames
		}
	}
}

func bytesOf(frames, frameBits int) int64 { return (int64(frames)*int64(frameBits) + 7) / 8 }

// packedFrames are frames with no padding between them (PS3.5 section 8.1.1). Those of a large scan take hundreds of
// megabytes, so only one is unpacked at a time.
type packedFrames struct {
	frames []frame
	pixels int // of each frame
	bits   int // of each pixel, 1 or 8
}

// Size is the number of bytes that WriteTo writes.
func (p packedFrames) Size() int64 { return bytesOf(len(p.frames), p.pixels*p.bits) }

// WriteTo implements io.WriterTo.
func (p packedFrames) WriteTo(w io.Writer) (written int64, err error) {
	data := make([]byte, p.pixels*p.bits/8+2)
	shift := 0 // the bits of the first byte that belong to the frame before
	for n, f := range p.frames {
		for _, r := range f.runs {
			p.set(data, shift+int(r.first), shift+int(r.end))
		}
		end := shift + p.pixels*p.bits
		if shift = end % 8; n == len(p.frames)-1 {
			end += 7
		}
		count, err := w.Write(data[:end/8])
		if written += int64(count); err != nil {
			return written, err
		}
		rest := data[end/8]
		clear(data)
		data[0] = rest
	}
	return written, nil
}

// set gives a range of pixels the value 1.
func (p packedFrames) set(data []byte, first, end int) {
	for count := 1; first < end; first += count {
		if p.bits == 8 {
			data[first] = 1
		} else {
			count = min(end-first, 8-first%8)
			data[first/8] |= byte(1<<count-1) << (first % 8)
		}
	}
}
