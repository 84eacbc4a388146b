package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/bank"
	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// This file holds what the commands that go through a site's cases share: bank, record and eval.

// addScanFlags adds the flags that say how to read a scan, and those that shape its record.
func addScanFlags(cmd *cobra.Command, settings *analyze.Request) {
	cmd.Flags().StringVar(&settings.SliceDirection, "slice-direction", "",
		"where successive slices move, for scans without positions: "+strings.Join(volume.Directions, ", "))
	cmd.Flags().StringVar(&settings.Axes, "axes", "", axesUsage)
	addRecordFlags(cmd, settings)
}

func addRecordFlags(cmd *cobra.Command, settings *analyze.Request) {
	cmd.Flags().Func("assert", "`labels` to report although the model leaves them off, parted by commas",
		func(list string) error {
			for label := range strings.SplitSeq(list, ",") {
				settings.Assert = append(settings.Assert, evidence.Label(strings.TrimSpace(label)))
			}
			return nil
		})
	addModelFlags(cmd, settings)
}

func modelOptions(settings analyze.Request) model.Options {
	return model.Options{Runtime: settings.Runtime, Bundle: settings.Bundle, CUDA: settings.Provider == "cuda"}
}

// checkUsage finds unknown settings and missing inputs before any long work begins.
func checkUsage(settings analyze.Request, paths ...string) error {
	if err := settings.Check(); err != nil {
		return exitError{exitUsage, err}
	}
	for _, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			return exitError{exitUsage, fmt.Errorf("%q does not exist; check the path", path)}
		}
	}
	return nil
}

func analyseSingle(
	ctx context.Context, path string, bundle *model.Bundle, settings analyze.Request,
) (*volume.Scan, evidence.Record, error) {
	scan, err := analyze.LoadSingle(ctx, path, settings)
	if err != nil {
		return nil, evidence.Record{}, err
	}
	record, err := analyze.RecordOf(ctx, scan, bundle, settings.Assert)
	return scan, record, err
}

// withCaseStatus gives an error of these commands its exit status.
func withCaseStatus(err error) error {
	_, refused := errors.AsType[analyze.RefusedError](err)
	switch {
	case errors.Is(err, bank.ErrTaken), errors.Is(err, bank.ErrNoRetrieval):
		return exitError{exitUsage, err}
	case refused, errors.Is(err, bank.ErrInput), errors.Is(err, bank.ErrUnusable), errors.Is(err, bank.ErrOnePatient):
		return exitError{exitRefused, err}
	}
	return refuseBadBundle(err)
}

// caseProgress prints a line for each case.
type caseProgress struct {
	out          io.Writer
	count, total int
}

func (p *caseProgress) done(name string, problem error) {
	p.count++
	line := fmt.Sprintf("%d/%d %q", p.count, p.total, name)
	if problem != nil {
		line += ": " + problem.Error()
	}
	_, _ = fmt.Fprintln(p.out, line)
}
