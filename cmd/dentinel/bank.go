package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/bank"
	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

func bankCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bank",
		Short: "Build and evaluate a bank of a site's records, from which 'record' completes new ones",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(bankBuildCommand(), bankEvalCommand())
	return cmd
}

type bankBuild struct {
	scans, records, out, encoder, encoding string
	settings                               analyze.Request
}

func bankBuildCommand() *cobra.Command {
	var b bankBuild
	cmd := &cobra.Command{
		Use:   "build --scans DIR --records FILE --out DIR",
		Short: "Build a bank from scans and their seven-field records",
		Long: `Build a bank from scans and their seven-field records.

FILE is CSV or JSON. Its column Filename names a folder, zip, DICOM or NIfTI file in --scans. The fields are
Main appeal, Present medical history, Oral Check, Diagnosis, Treatment plan, Handle and Doctor advices.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return withCaseStatus(b.run(cmd)) },
	}
	flags := cmd.Flags()
	flags.StringVar(&b.scans, "scans", "", "folder with an entry for each scan")
	flags.StringVar(&b.records, "records", "", "the records, as CSV or JSON")
	flags.StringVar(&b.out, "out", "", "new folder for the bank")
	flags.StringVar(&b.encoder, "encoder", "",
		"an ONNX file to use in place of the bundle's encoder, or an earlier bank whose encoder to keep")
	flags.StringVar(&b.encoding, "encoding", "", "of records that are not Unicode, such as gb18030 (default windows-1252)")
	addScanFlags(cmd, &b.settings)
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("scans"), cmd.MarkFlagRequired("records"),
		cmd.MarkFlagRequired("out")))
	return cmd
}

func (b *bankBuild) run(cmd *cobra.Command) (err error) {
	if err := checkUsage(b.settings, b.scans, b.records); err != nil {
		return err
	}
	cases, err := bank.ReadRecords(b.records, b.encoding)
	if err != nil {
		return err
	}
	bundle, err := model.Open(modelOptions(b.settings))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, bundle.Close()) }()
	encoder, err := b.openEncoder()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, encoder.Close()) }()
	progress := caseProgress{out: cmd.ErrOrStderr(), total: len(cases)}
	built, err := bank.Builder{
		Encoder: encoder,
		Analyse: func(ctx context.Context, path string) (*volume.Scan, evidence.Record, error) {
			scan, record, err := analyseSingle(ctx, path, bundle, b.settings)
			if _, refused := errors.AsType[analyze.RefusedError](err); refused {
				err = fmt.Errorf("%w: %w", bank.ErrScan, err)
			}
			return scan, record, err
		},
		Done: func(c bank.Case, leftOut error) { progress.done(c.ID, leftOut) },
	}.Build(cmd.Context(), cases, b.scans, b.out)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "wrote a bank of %d cases to %s; %d left out\n", len(built.Cases), b.out,
		len(cases)-len(built.Cases))
	return err
}

func (b *bankBuild) openEncoder() (*bank.Encoder, error) {
	if b.encoder == "" {
		return bank.BundleEncoder(modelOptions(b.settings))
	}
	if info, err := os.Stat(b.encoder); err != nil {
		return nil, exitError{exitUsage, fmt.Errorf("--encoder: %w; give an ONNX file or a bank", err)}
	} else if info.IsDir() {
		return bank.OwnEncoder(b.encoder, modelOptions(b.settings))
	}
	return bank.SiteEncoder(b.encoder, modelOptions(b.settings))
}

func bankEvalCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "eval BANK",
		Short: "Compare the four authorities on a bank's own cases, leaving each patient out in turn",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkUsage(analyze.Request{}, args[0]); err != nil {
				return err
			}
			b, err := bank.Open(args[0])
			if err != nil {
				return withCaseStatus(err)
			}
			comparison, err := b.Compare(cmd.Context())
			if err != nil {
				return withCaseStatus(err)
			}
			return printResult(cmd.OutOrStdout(), comparison, asJSON)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}

// printResult prints a result for people, or as JSON.
func printResult(out io.Writer, result interface{ Print(io.Writer) error }, asJSON bool) error {
	if !asJSON {
		return result.Print(out)
	}
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(result)
}
