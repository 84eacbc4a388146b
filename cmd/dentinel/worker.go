package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"dentinel/internal/node/worker"
)

func workerCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "worker",
		Short: "Analyse scans for the nodes on a NATS cluster, until SIGTERM",
		Long: `Analyse scans for the nodes on a NATS cluster, until SIGTERM.

A worker keeps no state and listens on no port. It needs the settings under nats, and the same release and model
as its nodes. While it analyses a scan it holds a copy under $TMPDIR.`,
		Args: cobra.NoArgs,
	}
	file := settingsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := file.load()
		switch {
		case err != nil:
			return err
		case settings.NATS.URL == "":
			return exitError{
				exitUsage, errors.New("nats.url is not set, and a worker gets its scans through NATS; set it as on the node"),
			}
		case settings.Analysis.Workers == 0:
			return exitError{
				exitUsage, errors.New("analysis.workers is 0, so this worker would do nothing; set it to 1 or more"),
			}
		}
		program, err := os.Executable()
		if err != nil {
			return fmt.Errorf("cannot find this program's own file: %w", err)
		}
		if err := worker.Serve(cmd.Context(), settings, program,
			settings.Log.Logger(cmd.ErrOrStderr())); cmd.Context().Err() == nil {
			return err
		}
		return nil
	}
	return cmd
}
