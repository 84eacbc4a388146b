package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dentinel/internal/results/llm"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report",
		Short: "Read, check and rewrite the text of reports",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return exitError{
				exitUsage, errors.New("say what to do: parse, check, drafts, verdicts or rewrite; see 'dentinel report --help'"),
			}
		},
	}
	cmd.AddCommand(reportParseCommand(), reportCheckCommand(), reportDraftsCommand(), reportVerdictsCommand(),
		reportRewriteCommand())
	return cmd
}

func reportParseCommand() *cobra.Command {
	var model llm.Config
	var reviewer string
	cmd := &cobra.Command{
		Use:   "parse FILE...",
		Short: "Print what a written report states, in the form of evidence.json",
		Long: `Print what a written report states, in the form of evidence.json.

Each item has its verbatim span, and "unparsed" lists the text from which nothing was taken.
Several files are reports of one scan: what they disagree on is left unknown.
With --url a language model extracts and then reviews, in place of the built-in parser.`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			parse := func(text string) (report.Reading, error) { return report.Parse(text), nil }
			if model.URL != "" || model.Model != "" || reviewer != "" {
				first, err := languageModel(model)
				if err != nil {
					return err
				}
				model.Model = cmp.Or(reviewer, model.Model)
				second, err := languageModel(model)
				if err != nil {
					return err
				}
				parse = func(text string) (report.Reading, error) { return llm.Extract(cmd.Context(), first, second, text) }
			}
			readings := make([]report.Reading, len(paths))
			for i, path := range paths {
				text, err := readReportText(path)
				if err != nil {
					return err
				}
				if readings[i], err = parse(text); err != nil {
					return fmt.Errorf("%s: %w", path, err)
				}
			}
			if len(readings) > 1 {
				readings[0] = report.Merge(readings...)
			}
			out := json.NewEncoder(cmd.OutOrStdout())
			out.SetIndent("", "  ")
			out.SetEscapeHTML(false)
			return out.Encode(readings[0])
		},
	}
	addLanguageModelFlags(cmd, &model)
	cmd.Flags().StringVar(&reviewer, "reviewer", "", "model for the second pass, if not the same")
	return cmd
}

func reportCheckCommand() *cobra.Command {
	var recordPath, title string
	cmd := &cobra.Command{
		Use:   "check --evidence FILE REPORT",
		Short: "Pass only if a report makes exactly a record's claims",
		Long: `Pass only if a report makes exactly a record's claims: each label, place, polarity and
rounded measurement, what was not assessed, the caveats and the notice.

A word that cannot be accounted for fails. The exit status is then 3.`,
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			record, err := readEvidenceFile(recordPath)
			if err != nil {
				return err
			}
			text, err := readReportText(args[0])
			if err != nil {
				return err
			}
			if title == "" {
				err = report.Check(record, text)
			} else {
				_, err = report.CheckSection(record, title, text)
			}
			if mismatch, ok := errors.AsType[*report.Mismatch](err); ok {
				return exitError{
					exitRefused, fmt.Errorf("%s does not match its record:\n  %s", args[0], strings.Join(mismatch.Problems, "\n  ")),
				}
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s makes exactly the record's claims\n", args[0])
			return err
		},
	}
	cmd.Flags().StringVar(&recordPath, "evidence", "", "the record: an evidence.json")
	cmd.Flags().StringVar(&title, "section", "", "check the text as this one section, such as Mandible")
	cobra.CheckErr(cmd.MarkFlagRequired("evidence"))
	return cmd
}

func addLanguageModelFlags(cmd *cobra.Command, model *llm.Config) {
	flags := cmd.Flags()
	flags.StringVar(&model.URL, "url", "",
		"a language model's chat API, such as http://127.0.0.1:8081/v1; its key is read from "+llm.KeyVariable)
	flags.StringVar(&model.Model, "model", "", "the model's name, if the server holds several")
	flags.DurationVar(&model.Timeout, "timeout", llm.DefaultTimeout, "how long the model may take over a report")
}

func languageModel(config llm.Config) (*llm.Client, error) {
	config.APIKey = os.Getenv(llm.KeyVariable)
	client, err := llm.New(config)
	if err != nil {
		return nil, exitError{exitUsage, fmt.Errorf("--url or --timeout: %w", err)}
	}
	return client, nil
}

func readReportText(path string) (string, error) {
	text, err := llm.ReadText(path)
	switch {
	case errors.Is(err, llm.ErrNotText):
		return "", exitError{exitRefused, err}
	case err != nil:
		return "", exitError{exitUsage, fmt.Errorf("%w; give the path of a file", err)}
	case strings.TrimSpace(text) == "":
		return "", exitError{exitRefused, fmt.Errorf("%s is empty", path)}
	}
	return text, nil
}

func readEvidenceFile(path string) (evidence.Record, error) {
	var record evidence.Record
	text, err := readReportText(path)
	if err != nil {
		return record, err
	}
	if err = json.Unmarshal([]byte(text), &record); err == nil && record.Schema != evidence.Schema {
		err = fmt.Errorf(`its "schema" is not %d`, evidence.Schema)
	}
	if err != nil {
		return record, exitError{
			exitRefused, fmt.Errorf("%s is no evidence record (%w); give an evidence.json that dentinel wrote", path, err),
		}
	}
	return record, nil
}
