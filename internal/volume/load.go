package volume

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/dicom/codec"
)

// Load decodes the planned slices. It calls progress, unless nil, for each, from several goroutines, with their number.
func (p *Plan) Load(ctx context.Context, progress func(slices int)) (*Scan, error) {
	grid := p.Grid
	grid.Size[2] = len(p.stack)
	l := &loader{
		volume:    &Volume{grid, make([]int16, grid.Len())},
		samples:   make([]codec.Sample, len(p.stack)),
		roughness: make([][readings]roughness, len(p.stack)),
		index:     map[*frame]int{},
		sums:      map[*frame]*uint32{},
		placed: func() {
			if progress != nil {
				progress(len(p.stack))
			}
		},
	}
	scan := &Scan{Volume: l.volume, Header: p.Header, Resampled: p.uneven}
	for k, f := range p.stack {
		l.index[f] = k
		slice := Slice{SOPClassUID: f.class, SOPInstanceUID: f.uid, Position: f.position}
		if f.layout.Frames > 1 {
			slice.Frame = f.index + 1
		}
		scan.Slices = append(scan.Slices, slice)
	}
	for twin, chosen := range p.twins {
		l.sums[twin], l.sums[chosen] = new(uint32), new(uint32)
	}
	if err := l.readAll(ctx, slices.Concat(p.stack, slices.Collect(maps.Keys(p.twins)))); err != nil {
		return nil, err
	}
	for twin, chosen := range p.twins {
		if *l.sums[twin] != *l.sums[chosen] {
			return nil, errors.New("different slices share a position, and nothing tells which belongs to the scan; " +
				"send each scan as a series of its own")
		}
	}
	if err := l.interpret(ctx, p.stack); err != nil {
		return nil, err
	}
	if p.uneven {
		var err error
		scan.Volume, err = p.resample(ctx, l.volume)
		return scan, err
	}
	return scan, nil
}

// A loader's maps are complete before its goroutines start, and each of those writes to planes of its own.
type loader struct {
	volume    *Volume
	samples   []codec.Sample
	roughness [][readings]roughness
	index     map[*frame]int     // of each frame in the stack
	sums      map[*frame]*uint32 // of the pixels of twins
	placed    func()
}

// interpret turns the cells into grey values.
func (l *loader) interpret(ctx context.Context, stack []*frame) error {
	chosen, err := smoothest(l.roughness, stack[0].layout)
	if err != nil {
		return err
	}
	planes := make([]plane, len(stack))
	err = each(ctx, len(stack), func(k int) error {
		planes[k] = stack[k].normalise(l.volume.cells(k), chosen.coding(stack[k].layout, l.samples[k]))
		return nil
	})
	if err != nil {
		return err
	}
	return settle(ctx, l.volume, planes, stack[0].inverted)
}

func (l *loader) readAll(ctx context.Context, frames []*frame) error {
	group, ctx := workers(ctx)
	// A free core helps to decode the frames of a multi-frame instance.
	share := func(work func() error) error {
		if group.TryGo(guarded(work)) {
			return nil
		}
		return work()
	}
	started := map[*instance]bool{}
	for _, f := range frames {
		if ctx.Err() != nil || started[f.instance] {
			continue
		}
		started[f.instance] = true
		group.Go(guarded(func() error {
			return f.source.read(func(r io.Reader) error { return l.read(ctx, f.instance, r, share) })
		}))
	}
	cancelled := ctx.Err()
	if err := group.Wait(); err != nil {
		return err
	}
	return cancelled
}

func (l *loader) read(ctx context.Context, in *instance, r io.Reader, share func(func() error) error) error {
	named := func(err error) error { return fmt.Errorf("%s: %w", in.name, err) }
	reader, err := dicom.NewFrameReader(r)
	if err != nil {
		return named(err)
	}
	if reader.Layout != in.layout {
		return named(errors.New("it changed while it was being read"))
	}
	for _, f := range in.frames {
		if err := ctx.Err(); err != nil {
			return err
		}
		k, inStack := l.index[f]
		var cells []uint16
		if inStack {
			cells = l.volume.cells(k)
		} else {
			cells = make([]uint16, in.layout.Rows*in.layout.Columns)
		}
		finish, err := reader.Next(cells)
		if err != nil {
			return named(err)
		}
		sum, sample := l.sums[f], reader.Sample
		if !inStack && sum == nil {
			continue
		}
		err = share(func() error {
			if err := finish(); err != nil {
				return named(err)
			}
			if sum != nil {
				values := slices.Clone(cells)
				f.normalise(values, asInHeader.coding(in.layout, sample))
				*sum = crc32.ChecksumIEEE(codec.Bytes(values))
			}
			if inStack {
				l.samples[k], l.roughness[k] = sample, measure(cells, in.layout, sample)
				l.placed()
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	// A zip member's checksum is verified only at its end.
	if _, err := io.CopyN(io.Discard, r, dicom.MaxHeaderBytes); err != nil && !errors.Is(err, io.EOF) {
		return named(err)
	}
	return nil
}

// resample interpolates uneven slices onto the plan's grid.
func (p *Plan) resample(ctx context.Context, uneven *Volume) (*Volume, error) {
	out := &Volume{p.Grid, make([]int16, p.Grid.Len())}
	start, end := p.stack[0].depth, p.stack[len(p.stack)-1].depth
	return out, each(ctx, out.Size[2], func(k int) error {
		depth := start + (end-start)*float64(k)/float64(out.Size[2]-1)
		next := slices.IndexFunc(p.stack, func(f *frame) bool { return f.depth > depth })
		if next < 0 {
			next = len(p.stack) - 1
		}
		weight := (depth - p.stack[next-1].depth) / (p.stack[next].depth - p.stack[next-1].depth)
		below, above, plane := uneven.plane(next-1), uneven.plane(next), out.plane(k)
		for i := range plane {
			plane[i] = int16(math.RoundToEven(float64(below[i]) + weight*(float64(above[i])-float64(below[i]))))
		}
		return nil
	})
}
