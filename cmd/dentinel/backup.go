package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dentinel/internal/node/store/backup"
	"dentinel/internal/node/store/datadir"
)

func backupCommand() *cobra.Command {
	var out string
	var allowDamaged bool
	cmd := &cobra.Command{
		Use:   "backup --out FILE",
		Short: "Copy a running node's data folder into one file",
		Long: `Copy a running node's data folder into one file, which holds all that the node had acknowledged when
the backup began. It is refused if a stored scan or result is missing or damaged.

The file is a tar, and is not encrypted. The settings file is not in it.`,
		Args: cobra.NoArgs,
	}
	file := settingsFlag(cmd)
	outFlag(cmd, &out, "tar")
	cmd.Flags().BoolVar(&allowDamaged, "allow-damaged", false, "even if a stored file is missing or damaged")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := file.connect()
		if err != nil {
			return err
		}
		return withStatus(saveDownload(cmd, out, func(w io.Writer) (string, error) {
			stream, feed := io.Pipe()
			defer func() { _ = stream.Close() }()
			route := fmt.Sprint("/backup?allow_damaged=", allowDamaged)
			go func() { feed.CloseWithError(client.Download(cmd.Context(), http.MethodGet, route, nil, feed)) }()
			copied := io.TeeReader(stream, w)
			summary, err := backup.Verify(cmd.Context(), copied)
			// The download's own error, if it has one, says more than that the backup is cut short.
			_, rest := io.Copy(io.Discard, copied)
			return backupText(summary), cmp.Or(rest, err)
		}))
	}
	return cmd
}

func restoreCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore FILE",
		Short: "Fill an empty data folder from a backup; - reads standard input",
		Args:  cobra.ExactArgs(1),
	}
	file := settingsFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		in := os.Stdin
		if args[0] != "-" {
			// It is opened before sudo's rights are given up.
			var err error
			if in, err = os.Open(args[0]); err != nil {
				return exitError{exitUsage, fmt.Errorf("%w; give a file that `dentinel backup` wrote", err)}
			}
			defer func() { _ = in.Close() }()
		}
		settings, err := file.loadAsOwner()
		if err != nil {
			return err
		}
		summary, err := backup.Restore(cmd.Context(), in, string(settings.DataDir))
		if errors.Is(err, backup.ErrDamaged) || errors.Is(err, backup.ErrOccupied) {
			return exitError{exitRefused, err}
		} else if err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(),
			"Restored %s. %s\nStart the node, and repeat any erasure or retraction of a later date.\n", settings.DataDir,
			backupText(summary))
		return err
	}
	return cmd
}

func backupText(s backup.Summary) string {
	return fmt.Sprintf("It holds %s in %s, as of %s.",
		counted(s.Scans, "scan"), humanize.IBytes(uint64(s.Bytes)), s.Started.Local().Format(time.DateTime))
}

func outFlag(cmd *cobra.Command, out *string, kind string) {
	cmd.Flags().StringVar(out, "out", "", "the "+kind+" `FILE` to make, or - for standard output")
	cobra.CheckErr(cmd.MarkFlagRequired("out"))
}

// saveDownload has fetch write a new file that only its owner can read, and that appears whole or not at all. It prints
// fetch's remark.
func saveDownload(cmd *cobra.Command, path string, fetch func(io.Writer) (remark string, err error)) error {
	if path == "-" {
		if term.IsTerminal(int(os.Stdout.Fd())) {
			return exitError{exitUsage, errors.New("standard output is a terminal; redirect it, or give --out a file")}
		}
		remark, err := fetch(cmd.OutOrStdout())
		if err == nil {
			cmd.PrintErrln("Done.", remark)
		}
		return err
	}
	if _, err := os.Lstat(path); err == nil || path == "" {
		return exitError{exitUsage, fmt.Errorf("--out %q is taken; give the name of a new file", path)}
	}
	dir, created, remark := filepath.Dir(path), false, ""
	err := datadir.Write(path, dir, func(w io.Writer) (err error) {
		created = true
		remark, err = fetch(w)
		return err
	})
	if cause, ok := errors.AsType[*fs.PathError](err); ok && !created {
		return exitError{
			exitUsage, fmt.Errorf("cannot write in %s (%w); give --out a file in a folder that this user may write",
				dir, cause.Err),
		}
	} else if err != nil {
		return err
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. %s\n", path, remark)
	return err
}
