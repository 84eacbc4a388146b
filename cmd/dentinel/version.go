package main

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"dentinel/internal/analysis/model"
	"dentinel/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the versions of the program and of its built-in model",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := model.Identify("")
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "dentinel %s (%s, %s/%s)\nmodel %s %s (SHA-256 %s)\n",
				version.String(), runtime.Version(), runtime.GOOS, runtime.GOARCH, m.Name, m.Version, m.SHA256)
			return err
		},
	}
}
