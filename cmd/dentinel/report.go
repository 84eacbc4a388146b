package main

import (
	"encoding/json"

	"github.com/spf13/cobra"

	"dentinel/internal/llm"
	"dentinel/pipeline/report"
)

func init() { commands = append(commands, reportCommand) }

func reportCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "report", Short: "Read, check and rewrite the text of reports"}
	cmd.AddCommand(reportParseCommand())
	return cmd
}

func reportParseCommand() *cobra.Command {
	return &cobra.Command{
		Use:  "parse FILE...",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, paths []string) error {
			text, err := llm.ReadText(paths[0])
			if err != nil {
				return err
			}
			return json.NewEncoder(cmd.OutOrStdout()).Encode(report.Parse(text))
		},
	}
}
