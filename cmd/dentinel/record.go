package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/bank"
	"dentinel/internal/results/analyze"
)

func recordCommand() *cobra.Command {
	var dir, authority string
	var asJSON bool
	var settings analyze.Request
	cmd := &cobra.Command{
		Use:   "record SCAN [--bank DIR]",
		Short: "Complete a seven-field dental record from a scan and a bank of earlier records",
		Long: `Complete a seven-field dental record from a scan and a bank of earlier records.

Each clause names its origin: this scan, the bank's prior, or the retrieved record of the most similar scan.
Authorities:
  evidence  the scan's findings, and only those of other patients' clauses that they support
  bounded   the prior, and the retrieved Diagnosis if it names no other tooth or code
  full      the retrieved record
  none      the prior`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			chosen, err := bank.ParseAuthority(authority)
			if err == nil && chosen != bank.Evidence && dir == "" {
				err = errors.New("this authority takes its text from a bank; give --bank")
			}
			if err != nil {
				return exitError{exitUsage, err}
			}
			if err := checkUsage(settings, args[0]); err != nil {
				return err
			}
			completion, err := completeRecord(cmd.Context(), args[0], dir, chosen, settings)
			if err != nil {
				return withCaseStatus(err)
			}
			return printResult(cmd.OutOrStdout(), completion, asJSON)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&dir, "bank", "",
		"folder that 'bank build' made; without one, the record holds only what the scan shows")
	flags.StringVar(&authority, "authority", string(bank.Evidence), "evidence, bounded, full or none")
	flags.BoolVar(&asJSON, "json", false, "print JSON")
	addScanFlags(cmd, &settings)
	return cmd
}

func completeRecord(
	ctx context.Context, input, dir string, authority bank.Authority, settings analyze.Request,
) (_ bank.Completion, err error) {
	b, err := bank.Open(dir)
	if err != nil {
		return bank.Completion{}, err
	}
	bundle, err := model.Open(modelOptions(settings))
	if err != nil {
		return bank.Completion{}, err
	}
	defer func() { err = errors.Join(err, bundle.Close()) }()
	// Under every authority, so that a scan without jaws gets no record.
	scan, record, err := analyseSingle(ctx, input, bundle, settings)
	if err != nil {
		return bank.Completion{}, err
	}
	query := bank.Query{Record: record, Authority: authority}
	if b != nil && authority != bank.None {
		embedding, err := bank.Embed(ctx, dir, settings.Runtime, scan.Volume)
		if err != nil {
			return bank.Completion{}, err
		}
		query.Embedding = &embedding
	}
	return b.Complete(query)
}
