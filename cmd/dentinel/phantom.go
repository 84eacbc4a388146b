package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"dentinel/internal/research/phantom"
	"dentinel/internal/volume"
)

func phantomCommand() *cobra.Command {
	var (
		out, size string
		seed      uint64
		spacing   float64
		tissues   bool
	)
	cmd := &cobra.Command{
		Use:   "phantom --out DIR",
		Short: "Write a synthetic scan to DIR/dicom, and its known findings to DIR/truth.json",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			grid, err := phantomField(size, spacing)
			if err != nil {
				return exitError{exitUsage, err}
			}
			if tissues {
				return writeTissues(out, phantom.New(seed), grid)
			}
			return writePhantom(out, seed, grid)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "folder to write into")
	cmd.Flags().Uint64Var(&seed, "seed", 1, "chooses the patient")
	cmd.Flags().StringVar(&size, "size", "275x275x225", "columns, rows and slices")
	cmd.Flags().Float64Var(&spacing, "spacing", 0.4, "voxel size in millimetres")
	cmd.Flags().BoolVar(&tissues, "tissues", false, "write a map of tissues for the training code instead")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("out"), cmd.Flags().MarkHidden("tissues")))
	return cmd
}

func phantomField(size string, spacing float64) (volume.Grid, error) {
	const maxVoxels, maxExtent = 1024, 250.0
	var n [3]int
	if _, err := fmt.Sscanf(size+"\n", "%dx%dx%d\n", &n[0], &n[1], &n[2]); err != nil {
		return volume.Grid{}, fmt.Errorf("--size %q is not three numbers such as 800x800x400", size)
	}
	longest := max(n[0], n[1], n[2])
	if min(n[0], n[1], n[2]) < 2 || longest > maxVoxels {
		return volume.Grid{}, fmt.Errorf("--size %s: each number must be from 2 to %d", size, maxVoxels)
	}
	if fits := spacing >= 0.05 && spacing*float64(longest) <= maxExtent; !fits {
		return volume.Grid{}, fmt.Errorf("--spacing %g: give 0.05 mm or more, and a field of at most %g mm",
			spacing, maxExtent)
	}
	return phantom.Field(n, spacing), nil
}

func writePhantom(out string, seed uint64, grid volume.Grid) error {
	folder := filepath.Join(out, "dicom")
	if files, _ := os.ReadDir(folder); len(files) > 0 {
		return exitError{exitUsage, fmt.Errorf("%s already holds files: remove it, or choose another --out", folder)}
	}
	p := phantom.New(seed)
	err := volume.WriteSeries(folder, p.Scan(grid), volume.SeriesOptions{
		Seed:        fmt.Sprint("phantom ", seed, grid),
		PatientName: fmt.Sprint("Phantom^", seed),
		PatientID:   fmt.Sprint("PHANTOM-", seed),
		Description: "Synthetic jaws",
	})
	if err != nil {
		return err
	}
	return writeJSON(filepath.Join(out, "truth.json"), p.Truth(grid))
}

func writeTissues(out string, p *phantom.Phantom, grid volume.Grid) error {
	voxels, legend := p.Tissues(grid)
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed)
	_, err := w.Write(voxels)
	if err := errors.Join(err, w.Close(), os.MkdirAll(out, 0o755)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(out, "tissues.gz"), packed.Bytes(), 0o644),
		writeJSON(filepath.Join(out, "tissues.json"), legend),
	)
}

func writeJSON(path string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(path, append(text, '\n'), 0o644)
}
