package volume

import (
	"context"
	"errors"
	"math"
)

// A plane describes one slice's cells before settle has run. Each cell then holds its stored value plus added, modulo
// 2¹⁶.
type plane struct {
	low, high        int // bounds of the stored values
	added            int
	slope, intercept float64
	padding          *int // a stored value
}

// normalise keeps the stored bits of each cell and extends their sign. It adds the intercept in the
// same pass, which for most scans leaves settle nothing to do.
func (f *frame) normalise(cells []uint16, c coding) plane {
	p := plane{low: math.MinInt16, high: math.MaxInt16, slope: f.slope, intercept: f.intercept}
	if c.signed && c.bits == 16 && f.slope == 1 && f.intercept == 0 && f.padding == nil && !f.inverted {
		return p // they are voxels already
	}
	if f.slope == 1 && math.Abs(f.intercept) <= math.MaxUint16 {
		p.added = int(f.intercept)
	}
	shift, mask, sign := uint(c.shift)&15, c.mask(), c.sign()
	low, high, offset := mask, uint32(0), uint32(p.added)-sign
	for i, cell := range cells {
		v := uint32(cell)>>shift&mask ^ sign
		low, high = min(low, v), max(high, v)
		cells[i] = uint16(v + offset)
	}
	p.low, p.high = int(low)-int(sign), int(high)-int(sign)
	if f.padding != nil {
		p.padding = new(int(uint32(*f.padding)&mask^sign) - int(sign))
	}
	return p
}

func (p plane) value(stored int) float64 { return p.slope*float64(stored) + p.intercept }

// settle brings all planes to one scale that grows with density. That is the source's own, unless it does not suit 16
// bits.
func settle(ctx context.Context, v *Volume, planes []plane, inverted bool) error {
	low, high, finest := math.Inf(1), math.Inf(-1), math.Inf(1)
	for _, p := range planes {
		low = min(low, p.value(p.low), p.value(p.high))
		high = max(high, p.value(p.low), p.value(p.high))
		finest = min(finest, math.Abs(p.slope))
	}
	if math.IsInf(high-low, 0) || math.IsNaN(high-low) {
		return errors.New("the rescale slope and intercept give no finite grey values; export the scan again")
	}
	scale, reach := 1.0, max(-low, high)
	if low < math.MinInt16 || high > math.MaxInt16 || finest < 1 && high-low < 1000 && reach > 0 {
		scale = math.MaxInt16 / reach
	}
	return each(ctx, len(planes), func(k int) error {
		p := planes[k]
		slope, intercept := p.slope, p.intercept
		if inverted {
			slope, intercept = -slope, low+high-intercept
		}
		// Padding at the dense end of the scale would be mistaken for metal.
		dense := p.padding != nil && *p.padding >= p.low && *p.padding <= p.high &&
			slope*float64(*p.padding)+intercept >= high
		if scale == 1 && slope == 1 && intercept == float64(p.added) && !dense {
			return nil
		}
		table := make([]uint16, p.high-p.low+1)
		for i := range table {
			table[i] = uint16(int16(math.Round(scale * (slope*float64(p.low+i) + intercept))))
		}
		if dense {
			table[*p.padding-p.low] = uint16(int16(math.Round(scale * low)))
		}
		cells, first := v.cells(k), uint16(p.low+p.added)
		for i, cell := range cells {
			cells[i] = table[cell-first]
		}
		return nil
	})
}
