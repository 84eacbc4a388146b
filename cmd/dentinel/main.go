// Command dentinel is a DICOM node that writes draft reports of dental cone-beam CT scans.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

// The exit statuses, other than 0 for success.
const (
	exitFailed  = 1
	exitUsage   = 2
	exitRefused = 3
)

// exitError gives an error an exit status other than exitFailed.
type exitError struct {
	status int
	error
}

func (e exitError) Unwrap() error { return e.error }

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	status := run(ctx)
	stop()
	os.Exit(status)
}

func run(ctx context.Context) int {
	started := false
	root := &cobra.Command{
		Use:           "dentinel",
		Short:         "Draft reports of dental cone-beam CT scans, over DICOM",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			// Cobra checks required flags only after this hook.
			err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
			started = err == nil
			return err
		},
	}
	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Set up and run", serveCommand(), workerCommand(), configCommand(), doctorCommand(), echoCommand(),
		sendCommand(), demoCommand(), versionCommand())
	group("Manage a node", jobsCommand(), fetchCommand(), accountsCommand(), patientCommand(), backupCommand(),
		restoreCommand(), signedCommand())
	group("Work on files", analyzeCommand(), analyzeJobCommand(), phantomCommand(), reportCommand(), recordCommand())
	group("Models and banks", modelsCommand(), evalCommand(), datasetCommand(), bankCommand())

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !started {
		err = exitError{exitUsage, fmt.Errorf("%w; see '%s --help'", err, cmd.CommandPath())}
	}
	fmt.Fprintln(os.Stderr, "dentinel:", err)
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.status
	}
	return exitFailed
}
