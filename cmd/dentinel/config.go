package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"dentinel/conf"
)

func configCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "config",
		Short: "Write and check the settings file",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	file := settingsFlag(cmd)
	var dataDir string
	write := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a commented settings file (default ./dentinel.yaml; - prints it)",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return initSettings(cmd.OutOrStdout(), cmp.Or(cmp.Or(args...), file.flag, "dentinel.yaml"),
				conf.Example(cmp.Or(dataDir, "./data")))
		},
	}
	write.Flags().StringVar(&dataDir, "data-dir", "./data",
		"`FOLDER` for scans and results; a relative one starts at FILE's")
	cmd.AddCommand(write, &cobra.Command{
		Use:   "check [FILE]",
		Short: "Check the settings and say what they mean, without calling any peer",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			file.flag = cmp.Or(cmp.Or(args...), file.flag)
			settings, err := withConsolePeers(file.loadAsOwner())
			if err != nil {
				return err
			}
			if file.path() == "" && len(settings.Modalities)+len(settings.Folders) == 0 && settings.NATS.URL == "" {
				return exitError{
					exitUsage, errors.New(`found no settings file; name one, or write one with "dentinel config init"`),
				}
			}
			rows := append(describeSettings(settings), "")
			for _, warning := range settings.Warnings() {
				rows = append(rows, "warning: "+warning)
			}
			return printTable(cmd.OutOrStdout(), append(rows, cmp.Or(file.path(), "The variables")+": no errors"))
		},
	})
	return cmd
}

func initSettings(out io.Writer, path, text string) error {
	if path == "-" {
		_, err := io.WriteString(out, text)
		return err
	}
	_ = os.MkdirAll(filepath.Dir(path), 0o750) // If this fails, so does the next step.
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
	if errors.Is(err, fs.ErrExist) {
		return exitError{exitUsage, fmt.Errorf("%s is already there, and was left alone; edit it, or name a new file", path)}
	} else if err != nil {
		return fmt.Errorf("cannot write the settings (%w); use sudo, or name another file", err)
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	_, err = fmt.Fprintf(out, "Wrote %s. Enter your scanner and PACS in it, then run \"dentinel config check\".\n", path)
	return err
}

// describeSettings shows how the values were read, and no password or key.
func describeSettings(s *conf.Settings) []string {
	rows := []string{
		fmt.Sprintf("node\t%q on %s%s", s.DICOM.AETitle, s.DICOM.Listen, when(s.DICOM.TLS != nil, ", TLS")),
		fmt.Sprintf("console\thttp%s://%s", when(s.HTTP.TLS != nil, "s"), s.HTTP.Listen),
		"data\t" + string(s.DataDir),
	}
	for _, m := range s.Modalities {
		rows = append(rows, fmt.Sprintf("modality\t%q from %s%s",
			m.AETitle, cmp.Or(m.Host, "any host"), when(m.Shadow, ", in shadow mode")))
	}
	for _, f := range s.Folders {
		rows = append(rows, fmt.Sprintf("folder\t%s: %s%s", f.Name, f.Path, when(f.Shadow, ", in shadow mode")))
	}
	for _, d := range s.Destinations {
		rows = append(rows, fmt.Sprintf("destination\t%s: %s gets %s%s%s",
			d.Name, d.Place(), cmp.Or(strings.Join(d.Send, ", "), "only what it asks for"),
			when(d.Modalities != nil, fmt.Sprintf(" of %q", d.Modalities)),
			when(d.Release == conf.AfterReview, ", once signed")))
	}
	if h := s.HL7; h.Listen != "" {
		rows = append(rows, fmt.Sprintf("ADT\ton %s%s, from %s", h.Listen, when(h.TLS != nil, ", TLS"),
			strings.Join(h.Hosts, ", ")))
	}
	if ldap := s.SignIn.LDAP; ldap != nil {
		rows = append(rows, describeGroups(ldap.URL+when(!ldap.Encrypted(), ", without TLS"), ldap.Groups)...)
	}
	if oidc := s.SignIn.OIDC; oidc != nil {
		rows = append(rows, describeGroups(oidc.Issuer, oidc.Groups)...)
	}
	if s.Audit.Repository != "" {
		rows = append(rows, "audit	to "+string(s.Audit.Repository))
	}
	if s.Results.Institution != "" {
		rows = append(rows, "institution\t"+s.Results.Institution)
	}
	return rows
}

func describeGroups(directory string, groups []conf.Group) []string {
	rows := []string{"sign-in	through " + directory}
	for _, g := range groups {
		rows = append(rows, fmt.Sprintf("group	%q: %s", g.Name, g.Role))
	}
	return rows
}

func when(condition bool, text string) string {
	if condition {
		return text
	}
	return ""
}
