package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"dentinel/internal/console"
	"dentinel/internal/node"
)

func serveCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve",
		Short: "Run the node until SIGTERM; SIGHUP reloads its peers",
		Args:  cobra.NoArgs,
	}
	file := settingsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, hangups := cmd.Context(), make(chan os.Signal, 1)
		signal.Notify(hangups, syscall.SIGHUP) // at once, as it would otherwise end a node that is starting
		settings, err := file.load()
		if err != nil {
			return err
		}
		program, err := os.Executable()
		if err != nil {
			return fmt.Errorf("cannot find this program's own file: %w", err)
		}
		n, err := node.Open(ctx, settings, program, settings.Log.Logger(cmd.ErrOrStderr()))
		if err != nil && ctx.Err() != nil {
			return nil // told to stop while starting
		} else if err != nil {
			return err
		}
		pages, err := console.New(n)
		if err != nil {
			return errors.Join(err, n.Close())
		}
		n.Mount(pages)
		go n.ReloadOn(ctx, hangups, file.load)
		return n.Run(ctx)
	}
	return cmd
}
