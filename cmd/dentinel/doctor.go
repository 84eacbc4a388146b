package main

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"dentinel/internal/doctor"
)

func doctorCommand() *cobra.Command {
	var workerOnly bool
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the runtime, model, codecs, disk, ports, NATS and each peer, and say how to fix what fails",
		Args:  cobra.NoArgs,
	}
	file := settingsFlag(cmd)
	cmd.Flags().BoolVar(&workerOnly, "worker", false, `check only what "dentinel worker" needs`)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := withConsolePeers(file.loadAsOwner())
		if err != nil {
			return err
		}
		program, err := os.Executable()
		if err != nil {
			return fmt.Errorf("cannot find this program's own file: %w", err)
		}
		d := doctor.Doctor{
			Settings: settings, File: cmp.Or(file.path(), "no file: defaults and variables"), Program: program,
			Worker: workerOnly,
		}
		failures := 0
		for finding := range d.Examine(cmd.Context()) {
			if finding.Verdict == doctor.Failed {
				failures++
			}
			_, _ = fmt.Fprintf(cmd.OutOrStdout(), "%-7s %-12s %s\n", finding.Verdict, finding.Subject, tableRow(finding.Text))
		}
		switch {
		case cmd.Context().Err() != nil:
			return errors.New("interrupted")
		case failures > 0:
			return exitError{exitRefused, fmt.Errorf("%d check%s failed", failures, when(failures > 1, "s"))}
		}
		return nil
	}
	return cmd
}
