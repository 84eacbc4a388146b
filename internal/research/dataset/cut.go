package dataset

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"dentinel/internal/analysis/anatomy"
	"dentinel/internal/analysis/branches"
	"dentinel/internal/analysis/findings"
	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

const cutFile = "cut.json"

// A cut describes the arrays in a case's folder. It is written last, so that a stopped run can go on.
type cut struct {
	Key       string          `json:"key"`
	Patient   string          `json:"patient"`
	Positions []evidence.FDI  `json:"positions"`
	Measured  evidence.Record `json:"measured"`
}

// An unusable error is the fault of one case, which is left out.
type unusable struct{ error }

// cut writes a case's views and tokens, unless they are there already.
func (b *builder) cut(ctx context.Context, folder string, source Source, stamp string) (cut, error) {
	var c cut
	key := digest(fmt.Sprint(b.views, b.bundle.Identity().SHA256, b.Mirror, stamp))
	if text, err := os.ReadFile(filepath.Join(folder, cutFile)); err == nil && json.Unmarshal(text, &c) == nil &&
		c.Key == key {
		return c, nil
	}
	scan, patient, err := source.load(ctx)
	if err != nil {
		return c, unusable{err}
	}
	if b.Mirror {
		scan.Volume = mirrored(scan.Volume)
	}
	found, err := anatomy.Find(ctx, scan.Volume, b.bundle)
	if errors.Is(err, anatomy.ErrNoJaws) || errors.Is(err, anatomy.ErrUnreadable) {
		return c, unusable{err}
	} else if err != nil {
		return c, err
	}
	if scan.Header != nil {
		found.WithholdIfChild(volume.AgeYears(scan.Header))
	}
	cutter := branches.NewCutter(found, b.views)
	tokens, err := cutter.Tokens(ctx, b.bundle)
	if err != nil {
		return c, err
	}
	var teeth []int16
	for _, number := range cutter.Positions {
		teeth = append(teeth, cutter.Tooth(number)...)
	}
	if err := errors.Join(os.RemoveAll(folder), os.MkdirAll(folder, 0o700)); err != nil {
		return c, err
	}
	writeViews := func(kind evidence.Kind, count int, planes []int16) error {
		return writeArray(filepath.Join(folder, model.BranchNames[kind]+".npy"), "<i2",
			append([]int64{int64(count)}, b.views.Shape(kind)...), planes)
	}
	values := slices.Concat(tokens...)
	if err := errors.Join(
		writeViews(evidence.ToothKind, len(cutter.Positions), teeth),
		writeViews(evidence.GlobalKind, 1, cutter.Global()),
		writeViews(evidence.RelationKind, 1, cutter.Relation()),
		writeArray(filepath.Join(folder, "tokens.npy"), "<f4", []int64{
			int64(len(tokens)), int64(len(values) / max(len(tokens), 1)),
		}, values),
	); err != nil {
		return c, err
	}
	all := evidence.Labels()
	c = cut{
		key, digest(patient), cutter.Positions,
		evidence.Project(findings.Derive(found, findings.Policy{Asserts: all, Denies: all})),
	}
	return c, writeJSON(filepath.Join(folder, cutFile), c)
}

// mirrored swaps the patient's left and right.
func mirrored(v *volume.Volume) *volume.Volume {
	grid := v.Grid
	grid.Origin.X *= -1
	for axis := range grid.Steps {
		grid.Steps[axis].X *= -1
	}
	return &volume.Volume{Grid: grid, Voxels: v.Voxels}
}

// writeArray writes version 1 of NumPy's format.
func writeArray[T int16 | float32](path, element string, shape []int64, values []T) error {
	const magic, alignment = "\x93NUMPY\x01\x00", 64
	sizes := strings.ReplaceAll(strings.Trim(fmt.Sprint(shape), "[]"), " ", ", ")
	header := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s)}", element, sizes)
	header += strings.Repeat(" ", alignment-1-(len(magic)+2+len(header))%alignment) + "\n"
	data := append(binary.LittleEndian.AppendUint16([]byte(magic), uint16(len(header))), header...)
	data, err := binary.Append(data, binary.LittleEndian, values)
	if err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o600)
}

func writeJSON(path string, value any) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o600)
}
