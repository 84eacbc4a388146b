package volume

import (
	"cmp"
	"fmt"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/codec"
)

// A coding says which bits of a cell hold its value.
type coding struct {
	bits, shift int
	signed      bool
}

func (c coding) mask() uint32 { return 1<<c.bits - 1 }

// sign is the bit whose flipping keeps signed values in order, offset by that bit.
func (c coding) sign() uint32 {
	if c.signed {
		return 1 << (c.bits - 1)
	}
	return 0
}

// A reading is one way to take the values of a scan whose compressed frames contradict its header. Either may be wrong.
type reading int

const (
	asInHeader reading = iota
	asInFrame
	signFromHeader
	readings
)

func (r reading) coding(l dicom.Layout, s codec.Sample) coding {
	switch {
	case r == asInHeader || s.Bits == 0:
		return coding{l.BitsStored, l.HighBit + 1 - l.BitsStored, l.Signed}
	case r == asInFrame:
		return coding{s.Bits, 0, s.Signed}
	}
	return coding{s.Bits, 0, l.Signed}
}

// A roughness sums up the steps between neighbouring pixels, in a sample of rows.
type roughness struct {
	variation int // the sum of their sizes
	// jumps cross nearly the whole range. They leave out the least and the greatest value, which padding and clipped
	// metal have.
	jumps int
	// clipped counts the pixels with the greatest value, in the planes that have jumps.
	clipped int
}

func (r roughness) plus(other roughness) roughness {
	return roughness{r.variation + other.variation, r.jumps + other.jumps, r.clipped + other.clipped}
}

// wraps holds where values run past one end of their range and come back at the other. The blur of a scanner allows
// such a jump only at the edge of metal, which is then mostly clipped.
func (r roughness) wraps() bool {
	const leastJumps = 32
	return r.jumps >= leastJumps && r.jumps > r.clipped
}

func (c coding) roughness(cells []uint16, columns int) (r roughness) {
	const mostRows = 128
	mask, sign, shift := c.mask(), c.sign(), uint(c.shift)&15
	value := func(cell uint16) int { return int(uint32(cell)>>shift&mask ^ sign) }
	stride, jump := columns*(1+len(cells)/columns/mostRows), int(mask-mask/8)
	low, high, steepest := int(mask), 0, 0
	for start := 0; start < len(cells); start += stride {
		last := value(cells[start])
		for _, cell := range cells[start:][:columns] {
			v := value(cell)
			step := max(v-last, last-v)
			low, high, steepest, r.variation, last = min(low, v), max(high, v), max(steepest, step), r.variation+step, v
		}
	}
	for start := 0; steepest >= jump && start < len(cells); start += stride {
		last := value(cells[start])
		for _, cell := range cells[start:][:columns] {
			v := value(cell)
			if lower, upper := min(v, last), max(v, last); upper-lower >= jump && lower > low && upper < high {
				r.jumps++
			}
			if last = v; v == high {
				r.clipped++
			}
		}
	}
	if r.jumps == 0 {
		r.clipped = 0
	}
	return r
}

// measure returns the roughness of a frame's cells under each reading.
func measure(cells []uint16, l dicom.Layout, s codec.Sample) (all [readings]roughness) {
	var codings []coding
	for r := range readings {
		c := r.coding(l, s)
		if same := slices.Index(codings, c); same >= 0 {
			all[r] = all[same]
		} else {
			all[r] = c.roughness(cells, l.Columns)
		}
		codings = append(codings, c)
	}
	return all
}

// smoothest returns the reading under which the frames vary least, unless their values wrap under each.
func smoothest(frames [][readings]roughness, l dicom.Layout) (reading, error) {
	var sums [readings]roughness
	var sound []reading
	for r := range readings {
		for _, f := range frames {
			sums[r] = sums[r].plus(f[r])
		}
		if !sums[r].wraps() {
			sound = append(sound, r)
		}
	}
	if sound == nil {
		return 0, wrapped(asInHeader.coding(l, codec.Sample{}))
	}
	return slices.MinFunc(sound, func(a, b reading) int { return cmp.Compare(sums[a].variation, sums[b].variation) }), nil
}

func wrapped(c coding) error {
	return fmt.Errorf("the grey values wrap around the range from %d to %d that the header gives them, so dense and "+
		"faint tissue cannot be told apart; export the scan again, with the right sign and number of bits",
		-int(c.sign()), c.mask()-c.sign())
}
