package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/research/dataset/cases"
	"dentinel/internal/research/eval/validate"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/llm"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// builtinBundle names the built-in bundle where a flag takes a folder.
const builtinBundle = "builtin"

type evaluation struct {
	settings        analyze.Request
	against         string
	judge, rewriter llm.Config
	timeout         time.Duration
	asJSON          bool
}

func evalCommand() *cobra.Command {
	var e evaluation
	cmd := &cobra.Command{
		Use:   "eval CASES [--bundle DIR] [--against DIR]",
		Short: "Measure a model on a site's own scans and reports, or compare two",
		Long: `Measure a model on a site's own scans and reports, or compare two.

CASES holds a folder for each case: its scan, and either its reports (*.txt or reports_en/*.txt) or the signed.json that
'dentinel signed' exported. ToothFairy4's layout is one of these. Two controls that look at no image stand
beside every figure.
DENTINEL_JUDGE_KEY and DENTINEL_REWRITER_KEY hold the servers' API keys, if they need any.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return withCaseStatus(e.run(cmd, args[0])) },
	}
	flags := cmd.Flags()
	flags.StringVar(&e.against, "against", "", "folder of a second model to compare with, or "+builtinBundle)
	flags.StringVar(&e.judge.URL, "judge-url", "",
		"OpenAI-compatible API of a language model that judges in the parser's place; it is sent the reports")
	flags.StringVar(&e.judge.Model, "judge-model", "", "that model's name")
	flags.StringVar(&e.rewriter.URL, "rewriter-url", "",
		"OpenAI-compatible API of a rewriter, to add its rows to the pathway")
	flags.StringVar(&e.rewriter.Model, "rewriter-model", "", "that model's name")
	flags.DurationVar(&e.timeout, "timeout", 5*time.Minute, "for one answer of the judge, or one rewritten report")
	flags.BoolVar(&e.asJSON, "json", false, "print JSON, with each case's scores")
	addRecordFlags(cmd, &e.settings)
	return cmd
}

func (e *evaluation) run(cmd *cobra.Command, root string) (err error) {
	if err := checkUsage(e.settings, root); err != nil {
		return err
	}
	found, err := cases.Find(root)
	if err != nil {
		return exitError{exitRefused, err}
	}
	progress := caseProgress{out: cmd.ErrOrStderr(), total: len(found)}
	study := validate.Study{Judge: validate.Parser{}, Done: progress.done}
	if err := e.connect(cmd.Context(), &study); err != nil {
		return err
	}
	folders := []string{e.settings.Bundle}
	if e.against != "" {
		folders = append(folders, e.against)
	}
	for _, folder := range folders {
		options := modelOptions(e.settings)
		if options.Bundle = folder; folder == builtinBundle {
			options.Bundle = ""
		}
		bundle, openErr := model.Open(options)
		if openErr != nil {
			return openErr
		}
		defer func() { err = errors.Join(err, bundle.Close()) }()
		study.Models = append(study.Models, e.model(bundle))
	}
	result, err := study.Run(cmd.Context(), found)
	if errors.Is(err, validate.ErrNoCases) {
		return exitError{exitRefused, err}
	} else if err != nil {
		return err
	}
	return printResult(cmd.OutOrStdout(), result, e.asJSON)
}

func (e *evaluation) model(bundle *model.Bundle) validate.Model {
	identity := bundle.Identity()
	return validate.Model{
		// Two bundles may have one name and version.
		Name: fmt.Sprintf("%s %s (%.6s)", identity.Name, identity.Version, identity.SHA256),
		Analyse: func(ctx context.Context, scan *volume.Scan) (evidence.Record, error) {
			record, err := analyze.RecordOf(ctx, scan, bundle, e.settings.Assert)
			if _, refused := errors.AsType[analyze.RefusedError](err); refused {
				err = fmt.Errorf("%w: %w", validate.ErrRefused, err)
			}
			return record, err
		},
	}
}

func (e *evaluation) connect(ctx context.Context, study *validate.Study) error {
	judge, err := e.client(ctx, "--judge-url", e.judge, os.Getenv("DENTINEL_JUDGE_KEY"))
	if err != nil {
		return err
	} else if judge != nil {
		study.Judge = validate.NewLanguageModel(judge)
	}
	rewriter, err := e.client(ctx, "--rewriter-url", e.rewriter, os.Getenv("DENTINEL_REWRITER_KEY"))
	if rewriter != nil {
		study.Rewrite = rewriter.Rewrite
	}
	return err
}

// client is nil without a URL. It asks one question now, so that a dead server does not cost hours of analysis.
func (e *evaluation) client(ctx context.Context, flag string, config llm.Config, key string) (*llm.Client, error) {
	if config.URL == "" && config.Model == "" {
		return nil, nil
	}
	config.APIKey, config.Timeout = key, e.timeout
	client, err := llm.New(config)
	if err != nil {
		return nil, exitError{exitUsage, fmt.Errorf("%s: %w", flag, err)}
	}
	if _, err := client.Chat(ctx, "", "Say OK."); err != nil && !errors.Is(err, llm.ErrCutOff) {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return client, nil
}
