package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"dentinel/internal/results/llm"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// A sectionLine is one line of JSON about one section of one record's draft.
type sectionLine struct {
	Evidence string         `json:"evidence"`
	Section  string         `json:"section"`
	System   string         `json:"system"`
	Draft    string         `json:"draft"`
	Rewrite  *string        `json:"rewrite,omitempty"`
	Verdict  report.Verdict `json:"verdict,omitempty"`
	Problems []string       `json:"problems,omitempty"`
}

func judgedLine(path string, a report.Attempt) sectionLine {
	return sectionLine{path, a.Title, llm.RewritePrompt, a.Draft, &a.Rewrite, a.Verdict, a.Problems}
}

// printSectionLines prints the lines that each record gives.
func printSectionLines(
	cmd *cobra.Command, paths []string, linesOf func(path string, record evidence.Record) []sectionLine,
) error {
	out := json.NewEncoder(cmd.OutOrStdout())
	for _, path := range paths {
		record, err := readEvidenceFile(path)
		if err = cmp.Or(err, cmd.Context().Err()); err != nil {
			return err
		}
		for _, line := range linesOf(path, record) {
			if err := out.Encode(line); err != nil {
				return err
			}
		}
	}
	return nil
}

func reportDraftsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "drafts EVIDENCE...",
		Short: "Print the messages that the rewriter would send, a line of JSON for each section",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return printSectionLines(cmd, paths, func(path string, record evidence.Record) (lines []sectionLine) {
				for _, section := range llm.Rewritable(record) {
					lines = append(lines, sectionLine{
						Evidence: path, Section: section.Title, System: llm.RewritePrompt, Draft: section.Text(),
					})
				}
				return lines
			})
		},
	}
}

func reportVerdictsCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "verdicts",
		Short: `Read the lines of 'drafts', each with a "rewrite" added, and print them with the guard's verdict`,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			in := json.NewDecoder(cmd.InOrStdin())
			for n := 1; ; n++ {
				var line sectionLine
				switch err := in.Decode(&line); {
				case errors.Is(err, io.EOF):
					return nil
				case err != nil:
					return exitError{exitRefused, fmt.Errorf("line %d is not JSON as 'drafts' prints it: %w", n, err)}
				case line.Evidence == "" || line.Section == "" || line.Rewrite == nil:
					return exitError{exitRefused, fmt.Errorf(`line %d needs "evidence", "section" and "rewrite"`, n)}
				}
				err := printSectionLines(cmd, []string{line.Evidence}, func(path string, record evidence.Record) []sectionLine {
					return []sectionLine{judgedLine(path, report.Judge(record, line.Section, *line.Rewrite))}
				})
				if err != nil {
					return err
				}
			}
		},
	}
}

func reportRewriteCommand() *cobra.Command {
	var model llm.Config
	cmd := &cobra.Command{
		Use:   "rewrite --url URL EVIDENCE...",
		Short: "Have a language model rewrite drafts, and print each section's draft, rewrite and verdict",
		Args:  cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			client, err := languageModel(model)
			if err != nil {
				return err
			}
			verdicts := map[report.Verdict]int{}
			err = printSectionLines(cmd, paths, func(path string, record evidence.Record) (lines []sectionLine) {
				for _, attempt := range client.Rewrite(cmd.Context(), record).Sections {
					lines = append(lines, judgedLine(path, attempt))
					verdicts[attempt.Verdict]++
				}
				return lines
			})
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.ErrOrStderr(), "sections: %d accepted, %d rejected, %d failed\n",
				verdicts[report.Accepted], verdicts[report.Rejected], verdicts[report.Failed])
			return err
		},
	}
	addLanguageModelFlags(cmd, &model)
	cobra.CheckErr(cmd.MarkFlagRequired("url"))
	return cmd
}
