package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/research/verify"
	"dentinel/internal/results/analyze"
	"dentinel/pipeline/evidence"
)

func modelsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "models",
		Short: "List, show and verify model bundles",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(&cobra.Command{
		Use:   "list [DIR...]",
		Short: "List the built-in bundle, and each that is or lies in a DIR",
		RunE:  func(cmd *cobra.Command, args []string) error { return listBundles(cmd.OutOrStdout(), args) },
	}, &cobra.Command{
		Use:   "show [BUNDLE]",
		Short: "Describe the bundle in a folder, or the built-in one",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return refuseBadBundle(showBundle(cmd.OutOrStdout(), cmp.Or(args...)))
		},
	}, verifyCommand())
	return cmd
}

func verifyCommand() *cobra.Command {
	var settings analyze.Request
	cmd := &cobra.Command{
		Use:   "verify [BUNDLE]",
		Short: "Check a bundle's files and shapes, and its sides on a lopsided phantom",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := settings.Check(); err != nil {
				return exitError{exitUsage, err}
			}
			options := model.Options{
				Runtime: settings.Runtime, Bundle: cmp.Or(cmp.Or(args...), settings.Bundle), CUDA: settings.Provider == "cuda",
			}
			return refuseBadBundle(verifyBundle(cmd, options))
		},
	}
	addModelFlags(cmd, &settings)
	return cmd
}

func refuseBadBundle(err error) error {
	if errors.Is(err, model.ErrBundle) || errors.Is(err, verify.ErrFailed) {
		return exitError{exitRefused, err}
	}
	return err
}

func verifyBundle(cmd *cobra.Command, options model.Options) (err error) {
	bundle, err := model.Open(options)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bundle.Close()) }()
	out := cmd.OutOrStdout()
	_, _ = fmt.Fprintf(out, "%s %s: checksums and tensor shapes are right\nanalysing a lopsided phantom...\n",
		bundle.Name, bundle.Version)
	r, err := verify.Run(cmd.Context(), bundle)
	switch {
	case err != nil:
	case bundle.Segmenter.NumbersTeeth():
		_, err = fmt.Fprintf(out,
			"teeth: %d of %d numbered rightly, %d wrongly\nlopsided positions: %d of %d right, %d mirrored\npassed\n",
			r.Numbered, r.Teeth, r.Misnumbered, r.Straight, r.Lopsided, r.Mirrored)
	default:
		_, err = fmt.Fprintln(out, "it finds the jaws, and numbers no teeth, so it has no sides to mirror\npassed")
	}
	return err
}

func listBundles(out io.Writer, places []string) error {
	folders := []string{""}
	for _, place := range places {
		entries, err := os.ReadDir(place)
		if err != nil {
			return exitError{exitUsage, fmt.Errorf("%w; give a folder that holds bundles", err)}
		}
		for _, entry := range entries {
			if entry.Name() == "manifest.json" {
				folders = append(folders, place)
			} else if _, err := os.Stat(filepath.Join(place, entry.Name(), "manifest.json")); err == nil {
				folders = append(folders, filepath.Join(place, entry.Name()))
			}
		}
	}
	rows := []string{"NAME\tVERSION\tKIND\tFOLDER"}
	var faults []error
	for _, folder := range folders {
		if m, err := model.Inspect(folder); err != nil {
			rows, faults = append(rows, "(broken)\t\t\t"+folder), append(faults, err)
		} else {
			rows = append(rows, strings.Join([]string{m.Name, m.Version, m.Segmenter.Kind, cmp.Or(folder, "(built in)")}, "\t"))
		}
	}
	return refuseBadBundle(errors.Join(printTable(out, rows), errors.Join(faults...)))
}

func showBundle(out io.Writer, folder string) error {
	m, err := model.Inspect(folder)
	if err != nil {
		return err
	}
	s := m.Segmenter
	rows := []string{
		"Name\t" + m.Name, "Version\t" + m.Version, "SHA-256\t" + m.Identity().SHA256,
		"Licence\t" + m.Licence, "Population\t" + m.Population, "Validation\t" + m.Validation,
		fmt.Sprintf("Segmenter\t%s, orientation %s, spacing %.3g mm, window %v, normalisation %s",
			s.Kind, s.Orientation, s.Spacing, s.Window, s.Normalisation),
		"",
		"LABEL\tBY DEFAULT\tSOURCE",
	}
	for _, label := range evidence.Labels() {
		use := "not assessed"
		if slices.Contains(m.Asserts, label) {
			if use = "stated"; slices.Contains(m.Denies, label) {
				use = "stated or ruled out"
			}
		}
		source := string(evidence.Measured)
		if m.Decides(label) {
			source = fmt.Sprintf("%s, from a chance of %.2f", evidence.Network, m.Branches.Thresholds[label])
		}
		rows = append(rows, string(label)+"\t"+use+"\t"+source)
	}
	return printTable(out, rows)
}

func printTable(out io.Writer, rows []string) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := fmt.Fprintln(table, strings.Join(rows, "\n"))
	return errors.Join(err, table.Flush())
}
