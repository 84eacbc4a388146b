package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"dentinel/conf"
	"dentinel/internal/node"
)

var defaultSettingsFiles = []string{"dentinel.yaml", "/etc/dentinel/dentinel.yaml"}

func serveCommand() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the node until SIGTERM",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			settings, err := conf.Load(cmp.Or(path, os.Getenv("DENTINEL_CONFIG"), findSettings()))
			if err != nil {
				return exitError{exitUsage, err}
			}
			program, err := os.Executable()
			if err != nil {
				return fmt.Errorf("cannot find this program's own file: %w", err)
			}
			n, err := node.Open(cmd.Context(), settings, program, settings.Log.Logger(cmd.ErrOrStderr()))
			if err == nil {
				return n.Run(cmd.Context())
			} else if cmd.Context().Err() != nil {
				return nil // told to stop while starting
			}
			return err
		},
	}
	cmd.Flags().StringVar(&path, "config", "", "settings `FILE` (default $DENTINEL_CONFIG, or else "+strings.Join(defaultSettingsFiles, " or ")+")")
	return cmd
}

// findSettings returns "" if there is no file, which leaves defaults and variables.
func findSettings() string {
	for _, path := range defaultSettingsFiles {
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}
