package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"dentinel/conf"
)

// settingsFile is the --config flag of a command and its subcommands.
type settingsFile struct{ flag string }

func settingsFlag(cmd *cobra.Command) *settingsFile {
	f := new(settingsFile)
	cmd.PersistentFlags().StringVar(&f.flag, "config", "", "settings `FILE` (default $DENTINEL_CONFIG, ./dentinel.yaml, or the installed one)")
	return f
}

// path is empty if there is no file, which leaves defaults and variables.
func (f *settingsFile) path() string { return cmp.Or(f.flag, conf.Find()) }

// load reads the file anew at each call.
func (f *settingsFile) load() (*conf.Settings, error) {
	settings, err := conf.Load(f.path())
	if err != nil {
		return nil, exitError{exitUsage, err}
	}
	return settings, nil
}
