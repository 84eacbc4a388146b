package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"dentinel/internal/node/admin/review"
	"dentinel/internal/results/analyze"
)

func signedCommand() *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use:   "signed --out DIR",
		Short: "Export a running node's signed records with their scans, for eval and dataset",
		Args:  cobra.NoArgs,
	}
	file := settingsFlag(cmd)
	cmd.Flags().StringVar(&out, "out", "", "a new or empty folder for the cases")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		// An old export may hold reports that have since been retracted or erased.
		if entries, _ := os.ReadDir(out); len(entries) > 0 || out == "" {
			return exitError{exitUsage, fmt.Errorf("--out %q is not an empty folder; remove it, or give another", out)}
		}
		client, err := file.connect()
		if err != nil {
			return err
		}
		err = unzipDownload(out, func(w io.Writer) error {
			return client.Download(cmd.Context(), http.MethodGet, "/signed-records", nil, w)
		})
		if err != nil {
			return withStatus(err)
		}
		var summary review.Summary
		if err := analyze.ReadJSON(out, review.SummaryFile, &summary); err != nil {
			return err
		}
		rows := []string{
			fmt.Sprintf("Wrote %s to %s. They name their patients: keep them as safe as the node.",
				counted(summary.Cases, "case"), out),
		}
		if len(summary.Expired) > 0 {
			rows = append(rows, fmt.Sprintf("Left out %s whose scans or results have expired.",
				counted(len(summary.Expired), "report")))
		}
		return printTable(cmd.OutOrStdout(), rows)
	}
	return cmd
}

// unzipDownload fills an empty folder from the zip that fetch writes, or leaves it empty.
func unzipDownload(dir string, fetch func(io.Writer) error) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "download")
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// With no name, the zip goes with the process, however that ends.
	if err := errors.Join(os.Remove(file.Name()), os.Chmod(dir, 0o700)); err != nil {
		return err
	}
	if err := fetch(file); err != nil {
		return err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(file, size)
	if err != nil {
		return fmt.Errorf("the node's reply is no whole zip: %w", err)
	}
	if err = os.CopyFS(dir, archive); err != nil {
		entries, _ := os.ReadDir(dir) // The first error says more.
		for _, entry := range entries {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}
