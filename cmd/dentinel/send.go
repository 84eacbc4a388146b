package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dentinel/conf"
	"dentinel/internal/node/delivery/push"
)

func sendCommand() *cobra.Command {
	var as, to string
	cmd := &cobra.Command{
		Use:   "send PATH",
		Short: "Send a DICOM file, folder or zip to this machine's node as a scanner would, or to a destination",
		Args:  cobra.ExactArgs(1),
	}
	file := settingsFlag(cmd)
	cmd.Flags().StringVar(&as, "as", "",
		"the modality's `TITLE` to call with (default the one that may store from this machine)")
	cmd.Flags().StringVar(&to, "to", "", "send straight to this `DESTINATION`, with no analysis")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if as != "" && to != "" {
			return exitError{
				exitUsage, errors.New("a destination is always called with the node's own title; remove --as or --to"),
			}
		}
		if _, err := os.Stat(args[0]); errors.Is(err, fs.ErrNotExist) {
			return exitError{exitUsage, fmt.Errorf("%s does not exist; give a DICOM file, folder or zip", args[0])}
		}
		settings, err := withConsolePeers(file.load())
		if err != nil {
			return err
		}
		var target push.Target
		if to == "" {
			target, err = push.ToNode(cmd.Context(), settings, conf.AETitle(strings.TrimSpace(as)))
		} else if destination, missing := findDestination(settings, to); missing != nil {
			return missing
		} else {
			target, err = push.ToDestination(settings, destination)
		}
		if err != nil {
			return exitError{exitUsage, err}
		}

		display := &progressDisplay{out: cmd.OutOrStdout(), terminal: term.IsTerminal(int(os.Stderr.Fd()))}
		sent, err := target.Send(cmd.Context(), args[0], func(total int) { display.progress("sending", total) })
		display.clear()
		if _, refused := errors.AsType[push.InputError](err); refused {
			return exitError{exitRefused, err}
		} else if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "sent %d file%s to %s\n", sent, when(sent != 1, "s"), target.Name)
		return err
	}
	return cmd
}
