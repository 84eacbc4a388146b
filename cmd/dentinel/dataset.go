package main

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/research/dataset"
	"dentinel/internal/results/analyze"
)

func datasetCommand() *cobra.Command {
	var (
		options  dataset.Options
		settings analyze.Request
		phantoms int
		seed     uint64
	)
	cmd := &cobra.Command{
		Use:   "dataset (SOURCE | --phantoms N) --out DIR",
		Short: "Make a training set from scans and their routine reports",
		Long: `Make a training set from scans and their routine reports.

SOURCE holds a folder for each case: a scan (DICOM, zip or NIfTI) with its reports as *.txt.
ToothFairy4's layout and the export of signed records are read as they are.
Run again, it cuts only the scans that are new.`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sources, err := datasetSources(args, phantoms, seed)
			for _, err := range []error{err, settings.Check(), options.Check()} {
				if err != nil {
					return exitError{exitUsage, err}
				}
			}
			bundle, err := model.Open(model.Options{
				Runtime: settings.Runtime, Bundle: settings.Bundle, CUDA: settings.Provider == "cuda",
			})
			if err != nil {
				return refuseBadBundle(err)
			}
			defer func() { _ = bundle.Close() }()
			out, done := cmd.OutOrStdout(), 0
			options.Done = func(name string, leftOut error) {
				done++
				if leftOut != nil {
					_, _ = fmt.Fprintf(out, "%d/%d left out %q: %v\n", done, len(sources), name, leftOut)
				} else {
					_, _ = fmt.Fprintf(out, "%d/%d\n", done, len(sources))
				}
			}
			index, err := dataset.Write(cmd.Context(), sources, bundle, options)
			if errors.Is(err, dataset.ErrRefused) {
				return exitError{exitRefused, err}
			} else if err != nil {
				return refuseBadBundle(err)
			}
			return summariseDataset(out, index, len(sources))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.Out, "out", "", "folder for the training set")
	flags.StringVar(&options.Profile, "profile", "small", "the views' sizes: paper, or small for a CPU")
	flags.Float64Var(&options.Validation, "validation", 0.1, "share of the patients on whom thresholds are tuned")
	flags.Float64Var(&options.Test, "test", 0.1, "share of the patients on whom each label's source is chosen")
	flags.BoolVar(&options.Mirror, "mirror", false, "swap left and right in every scan, where the headers are wrong")
	flags.IntVar(&phantoms, "phantoms", 0, "take this many phantoms with simulated reports, in place of SOURCE")
	flags.Uint64Var(&seed, "seed", 20001, "that of the first phantom")
	addModelFlags(cmd, &settings)
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	return cmd
}

func datasetSources(args []string, phantoms int, seed uint64) ([]dataset.Source, error) {
	const mostPhantoms = 100_000
	switch {
	case len(args) == 1 && phantoms == 0:
		return dataset.Folders(args[0])
	case len(args) == 0 && phantoms > 0 && phantoms <= mostPhantoms:
		return dataset.Phantoms(seed, phantoms), nil
	}
	return nil, fmt.Errorf("give either a folder of cases, or --phantoms from 1 to %d", mostPhantoms)
}

func summariseDataset(out io.Writer, index dataset.Index, offered int) error {
	splits, teeth := map[string]int{}, 0
	for _, example := range index.Cases {
		splits[example.Split]++
		teeth += len(example.Positions)
	}
	_, err := fmt.Fprintf(out, "cases: %d to train, %d to validate, %d to test, %d left out; %d teeth\n"+
		"sides: %d statements agree with the masks, %d with their mirror image\npassages of the reports that were not "+
		"understood: %d\n",
		splits["train"], splits["validation"], splits["test"], offered-len(index.Cases), teeth, index.Sides.Straight,
		index.Sides.Mirrored, index.Unparsed)
	return err
}
