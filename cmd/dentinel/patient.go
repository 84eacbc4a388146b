package main

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"dentinel/internal/console/api"
	"dentinel/internal/node/admin/erasure"
)

// patientGroup is what the subcommands share.
type patientGroup struct {
	cmd     *cobra.Command
	file    *settingsFile
	request erasure.Request
	asJSON  bool
}

func patientCommand() *cobra.Command {
	g := &patientGroup{cmd: &cobra.Command{
		Use:   "patient",
		Short: "Find, export or erase all that a running node holds of a patient",
		Long: `Find, export or erase all that a running node holds of a patient.

Give the patient's ID as the scans have it, or the whole name with --name. Where several people match, add more
details.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}}
	g.file = settingsFlag(g.cmd)
	flags := g.cmd.PersistentFlags()
	flags.StringVar(&g.request.Name, "name", "", "the whole name, in any order of words")
	flags.StringVar(&g.request.BirthDate, "birth-date", "", "as 1980-12-31")
	flags.StringVar(&g.request.Issuer, "issuer", "", "who issued the ID")

	find := g.add("find [ID]", "List a patient's scans, and their copies outside the node",
		func(cmd *cobra.Command, c *api.Client) error {
			return g.ask(cmd, c, "/patients/find")
		})

	var out string
	export := g.add("export [ID] --out FILE", "Write a zip of a patient's scans, results and audit lines",
		func(cmd *cobra.Command, c *api.Client) error {
			return saveDownload(cmd, out, func(w io.Writer) (string, error) {
				return "It names the patient: keep it as safe as the node.", c.Download(cmd.Context(), http.MethodPost,
					"/patients/export", g.request, w)
			})
		})
	outFlag(export, &out, "zip")

	var sure bool
	erase := g.add("erase [ID]", "Remove a patient from every store of the node, and print a receipt",
		func(cmd *cobra.Command, c *api.Client) error {
			if !sure && !g.request.DryRun {
				if err := g.confirm(cmd, c); err != nil {
					return err
				}
			}
			return g.ask(cmd, c, "/patients/erase")
		})
	erase.Flags().BoolVar(&g.request.DryRun, "dry-run", false, "only show what would be erased")
	erase.Flags().BoolVar(&sure, "yes", false, "do not ask first")
	for _, cmd := range []*cobra.Command{find, erase} {
		cmd.Flags().BoolVar(&g.asJSON, "json", false, "print the receipt as JSON")
	}
	return g.cmd
}

func (g *patientGroup) add(use, short string, run func(*cobra.Command, *api.Client) error) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args: cobra.MatchAll(cobra.MaximumNArgs(1), func(_ *cobra.Command, args []string) error {
			if g.request.PatientID = strings.Join(args, ""); strings.TrimSpace(g.request.PatientID+g.request.Name) == "" {
				return errors.New("give a patient's ID, or --name")
			}
			return nil
		}),
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := g.file.connect()
			if err != nil {
				return err
			}
			return withStatus(run(cmd, client))
		},
	}
	g.cmd.AddCommand(cmd)
	return cmd
}

// ask prints the receipt that a route gives.
func (g *patientGroup) ask(cmd *cobra.Command, c *api.Client, path string) error {
	var receipt erasure.Receipt
	if err := c.Call(cmd.Context(), http.MethodPost, path, g.request, &receipt); err != nil {
		return err
	}
	if !g.asJSON {
		return printTable(cmd.OutOrStdout(), receiptRows(receipt, g.request.DryRun))
	}
	encoder := json.NewEncoder(cmd.OutOrStdout())
	encoder.SetIndent("", "  ")
	return encoder.Encode(receipt)
}

func (g *patientGroup) confirm(cmd *cobra.Command, c *api.Client) error {
	if !term.IsTerminal(int(os.Stdin.Fd())) {
		return exitError{exitUsage, errors.New("an erasure cannot be undone; look at --dry-run, then add --yes")}
	}
	var receipt erasure.Receipt
	if err := c.Call(cmd.Context(), http.MethodPost, "/patients/erase", erasure.Request{Who: g.request.Who, DryRun: true},
		&receipt); err != nil {
		return err
	}
	if err := printTable(cmd.ErrOrStderr(), receiptRows(receipt, false)); err != nil {
		return err
	}
	cmd.PrintErr("\nThis cannot be undone. Type erase to go on: ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // The end of the input counts as "no".
		answer <- strings.TrimSpace(line)
	}()
	select {
	case line := <-answer:
		if line == "erase" {
			return nil
		}
	case <-cmd.Context().Done():
	}
	return errors.New("nothing was erased")
}

func receiptRows(r erasure.Receipt, dryRun bool) []string {
	if len(r.Patients)+len(r.FormerScans) == 0 {
		return []string{"The node holds nothing of this patient."}
	}
	heading := "The node holds"
	if r.Erased {
		heading = "Receipt " + r.ID + ": erased"
	} else if dryRun {
		heading = "Dry run: an erasure would remove"
	}
	rows := []string{
		fmt.Sprintf("%s %s and %s of the bank.", heading, counted(len(r.Scans), "scan"), counted(r.BankCases, "case")),
	}
	table := func(header string, lines []string) {
		if len(lines) > 0 {
			rows = append(append(rows, "", header), lines...)
		}
	}
	var patients, scans, copies, exports []string
	for _, p := range r.Patients {
		patients = append(patients, tableRow(patientText(p), p.BirthDate, p.Issuer))
	}
	for _, s := range r.Scans {
		scans = append(scans, tableRow(s.ID, s.Arrived, s.Sender, s.State, len(s.Jobs), s.StudyUID))
		for _, c := range s.Copies {
			copies = append(copies, tableRow(c.Destination, c.Kind, c.Objects, c.SeriesUID))
		}
		for _, e := range s.Exports {
			exports = append(exports, tableRow(e.Actor, e.Time, e.Action, s.ID))
		}
	}
	table("PATIENT\tBORN\tISSUER", patients)
	table("SCAN\tARRIVED\tSENDER\tSTATE\tJOBS\tSTUDY UID", scans)
	table("DELETED SCAN THAT THE AUDIT LOG TIES TO THE PATIENT", r.FormerScans)
	table("COPY AT\tKIND\tOBJECTS\tSERIES UID", copies)
	table("TAKEN BY\tTIME\tHOW\tSCAN", exports)
	rows = append(rows, "")
	switch {
	case len(copies)+len(exports) > 0:
		rows = append(rows, "The node cannot erase the copies above: have each removed where it is.")
	case len(r.FormerScans) == 0:
		rows = append(rows, "No copy went to a destination, and nobody took a file.")
	}
	if len(r.FormerScans) > 0 {
		rows = append(rows, "For the copies of a deleted scan, search the audit log for its id.")
	}
	if r.Backups > 0 {
		rows = append(rows, fmt.Sprintf("The patient is also in up to %s.", counted(r.Backups, "backup")))
	}
	for _, note := range r.Notes {
		rows = append(rows, tableRow(note))
	}
	return rows
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}
