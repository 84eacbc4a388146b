package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/user"
	"strconv"
	"syscall"

	"github.com/spf13/cobra"

	"dentinel/conf"
	"dentinel/internal/console/api"
)

// settingsFile is the --config flag of a command and its subcommands.
type settingsFile struct{ flag string }

func settingsFlag(cmd *cobra.Command) *settingsFile {
	f := new(settingsFile)
	cmd.PersistentFlags().StringVar(&f.flag, "config", "",
		"settings `FILE` (default $DENTINEL_CONFIG, ./dentinel.yaml, or the installed one)")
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

// loadAsOwner is load for a command that touches the data folder. Under sudo the process becomes the folder's owner,
// so that it can read what the node can read, and leaves no file that the node cannot.
func (f *settingsFile) loadAsOwner() (*conf.Settings, error) {
	settings, err := f.load()
	if err != nil || os.Geteuid() != 0 {
		return settings, err
	}
	var folder syscall.Stat_t
	if exists := syscall.Stat(string(settings.DataDir), &folder) == nil; !exists || folder.Uid == 0 {
		return settings, nil
	}
	name, groups := strconv.Itoa(int(folder.Uid)), []int{int(folder.Gid)}
	if owner, err := user.LookupId(name); err == nil {
		name = owner.Username
		ids, _ := owner.GroupIds() // The folder's group is the one that matters.
		for _, id := range ids {
			if gid, err := strconv.Atoi(id); err == nil {
				groups = append(groups, gid)
			}
		}
	}
	if err := cmp.Or(syscall.Setgroups(groups), syscall.Setgid(groups[0]), syscall.Setuid(int(folder.Uid))); err != nil {
		return nil, fmt.Errorf("cannot become %s, who owns %s (%w); run the command as that user",
			name, settings.DataDir, err)
	}
	if settings, err = f.load(); err != nil {
		return nil, fmt.Errorf("as the node's user %s: %w", name, err)
	}
	return settings, nil
}

// connect finds the running node. One that DENTINEL_URL names needs no settings, which this user may be unable to read.
func (f *settingsFile) connect() (*api.Client, error) {
	if address := os.Getenv("DENTINEL_URL"); address != "" {
		client, err := api.New(address, os.Getenv("DENTINEL_TOKEN"))
		if err != nil {
			return nil, exitError{exitUsage, err}
		}
		return client, nil
	}
	settings, err := f.load()
	if err != nil {
		return nil, err
	}
	return api.Connect(settings)
}

// withStatus gives a request that the node turned down its exit status.
func withStatus(err error) error {
	if refusal, ok := errors.AsType[*api.Error](err); ok {
		switch refusal.Status {
		case http.StatusBadRequest, http.StatusUnauthorized, http.StatusForbidden:
			return exitError{exitUsage, err}
		case http.StatusNotFound, http.StatusConflict, http.StatusUnprocessableEntity:
			return exitError{exitRefused, err}
		}
	}
	return err
}
