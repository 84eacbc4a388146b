package main

import (
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/spf13/cobra"

	"dentinel/conf"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/peers"
)

func echoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "echo DESTINATION",
		Short: "Check that a destination, given by name or AE title, answers this node",
		Args:  cobra.ExactArgs(1),
	}
	file := settingsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		settings, err := withConsolePeers(file.load())
		if err != nil {
			return err
		}
		destination, err := findDestination(settings, args[0])
		if err != nil {
			return err
		}
		started := time.Now()
		if err := delivery.Echo(cmd.Context(), settings, destination); err != nil {
			return fmt.Errorf("%s: %w", destination.Name, err)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s: %s answered in %d ms\n", destination.Name, destination.Place(),
			time.Since(started).Milliseconds())
		return err
	}
	return cmd
}

// withConsolePeers adds what was edited in the console to settings that were just loaded.
func withConsolePeers(settings *conf.Settings, err error) (*conf.Settings, error) {
	if err != nil {
		return nil, err
	}
	if settings, err = peers.Effective(settings); errors.Is(err, fs.ErrPermission) {
		return nil, exitError{exitUsage, fmt.Errorf("cannot read the console's peers in the data folder (%w); use sudo", err)}
	} else if err != nil {
		return nil, exitError{exitUsage, err}
	}
	return settings, nil
}

func findDestination(s *conf.Settings, name string) (conf.Destination, error) {
	var names []string
	var titled []conf.Destination
	for _, d := range s.Destinations {
		if d.Name == name {
			return d, nil
		}
		if names = append(names, d.Name); name != "" && string(d.AETitle) == name {
			titled = append(titled, d)
		}
	}
	switch {
	case len(titled) == 1:
		return titled[0], nil
	case names == nil:
		return conf.Destination{}, exitError{
			exitUsage,
			fmt.Errorf("the settings have no destination; add %q under destinations, or name other settings with --config",
				name),
		}
	}
	return conf.Destination{}, exitError{exitUsage, fmt.Errorf("no destination is named %q; use one of %q", name, names)}
}
