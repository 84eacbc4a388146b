package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"dentinel/internal/console/api"
	"dentinel/internal/node/intake/fetch"
	"dentinel/internal/node/retry"
	"dentinel/internal/results/picture"
)

func fetchCommand() *cobra.Command {
	var request fetch.Request
	var list bool
	var cancel int64
	cmd := &cobra.Command{
		Use:   "fetch DESTINATION",
		Short: "Have the running node retrieve and analyse CT studies that a PACS has already",
		Long: `Have the running node retrieve and analyse CT studies that a PACS has already. It skips what it has, lets live
scans go first, and keeps the results to itself unless you give --deliver.

The command shows the progress until all studies have come. The node goes on if you interrupt it, or after a restart.`,
		Example: `  dentinel fetch pacs --from 2026-01-01 --to 2026-03-31 --description cbct --dry-run
  dentinel fetch --list`,
		Args: func(cmd *cobra.Command, args []string) error {
			if list || cmd.Flags().Changed("cancel") {
				return cobra.NoArgs(cmd, args)
			}
			return cobra.ExactArgs(1)(cmd, args)
		},
	}
	file, flags := settingsFlag(cmd), cmd.Flags()
	flags.StringVar(&request.From, "from", "", "the first `DATE` of a study, such as 2026-01-31")
	flags.StringVar(&request.To, "to", "", "the last `DATE`")
	flags.StringVar(&request.Accession, "accession", "", "a whole accession `NUMBER`")
	flags.StringVar(&request.PatientID, "patient", "", "a whole patient `ID`")
	flags.StringVar(&request.Description, "description", "", "`TEXT` in the study's description, in any case")
	flags.BoolVar(&request.DryRun, "dry-run", false, "only list the studies")
	flags.BoolVar(&request.Deliver, "deliver", false, "send the results to the destinations, as for a new scan")
	flags.BoolVar(&list, "list", false, "show the fetches that are under way, and the last that have ended")
	flags.Int64Var(&cancel, "cancel", 0, "end the fetch with this `NUMBER`")
	cmd.MarkFlagsMutuallyExclusive("list", "cancel")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := file.connect()
		if err != nil {
			return err
		}
		ctx, out := cmd.Context(), cmd.OutOrStdout()
		if len(args) == 0 {
			if !list {
				err = client.CancelFetch(ctx, cancel)
			}
			return withStatus(cmp.Or(err, listFetches(ctx, out, client)))
		}
		request.Destination = args[0]
		found, err := client.Fetch(ctx, request)
		if err != nil {
			return withStatus(err)
		}
		if err := printTable(out, foundRows(found, request.DryRun)); err != nil || found.Fetch == 0 {
			return err
		}
		return followFetch(ctx, out, client, found.Fetch)
	}
	return cmd
}

func foundRows(found fetch.Found, each bool) (rows []string) {
	if len(found.Studies) == 0 {
		return []string{"No CT study matches."}
	}
	if each {
		rows = []string{tableRow("DATE", "PATIENT", "ID", "ACCESSION", "DESCRIPTION", "ON THE NODE")}
		for _, s := range found.Studies {
			rows = append(rows, tableRow(picture.Date(s.Date), picture.PersonName(s.PatientName), s.PatientID, s.Accession,
				s.Description, cmp.Or(when(s.OnNode, "yes"), "no")))
		}
		rows = append(rows, "")
	}
	return append(rows, fmt.Sprintf("Found %s, of which the node lacks %d.",
		english.Plural(len(found.Studies), "study", ""), found.Missing()))
}

func progressText(p fetch.Progress) string {
	return fmt.Sprintf("%d of %d fetched", p.Fetched, p.Total()) +
		when(p.Skipped > 0, fmt.Sprintf(", %d skipped", p.Skipped)) +
		when(p.Failed > 0, fmt.Sprintf(", %d failed", p.Failed)) +
		when(p.Cancelled > 0, fmt.Sprintf(", %d cancelled", p.Cancelled)) + when(p.Doing != "", "; "+p.Doing)
}

func failureRows(p fetch.Progress) (rows []string) {
	for _, failure := range p.Failures {
		rows = append(rows, tableRow(fmt.Sprintf("Fetch %d, study %s: %s", p.ID, failure.StudyUID, failure.Reason)))
	}
	return rows
}

func listFetches(ctx context.Context, out io.Writer, client *api.Client) error {
	fetches, err := client.Fetches(ctx)
	if err != nil {
		return err
	}
	rows, failures := []string{tableRow("FETCH", "FROM", "BEGUN", "RESULTS", "STUDIES")}, []string{}
	for _, p := range fetches {
		rows = append(rows, tableRow(p.ID, p.Destination, p.Created.Local().Format(time.DateTime),
			cmp.Or(when(p.Deliver, "are delivered"), "stay here"), progressText(p)))
		failures = append(failures, failureRows(p)...)
	}
	return printTable(out, append(rows, failures...))
}

// followFetch prints a line whenever the progress has changed, until the fetch has ended.
func followFetch(ctx context.Context, out io.Writer, client *api.Client, id int64) error {
	for last := ""; ; retry.Sleep(ctx, time.Second) {
		fetches, err := client.Fetches(ctx)
		i := slices.IndexFunc(fetches, func(p fetch.Progress) bool { return p.ID == id })
		if i < 0 {
			return fmt.Errorf(`no longer watching (%w), but the node keeps fetch %d; see "dentinel fetch --list"`,
				cmp.Or(ctx.Err(), err, errors.New("it is not listed")), id)
		}
		p := fetches[i]
		if line := progressText(p); line != last {
			last = line
			_, _ = fmt.Fprintf(out, "Fetch %d: %s\n", id, line) // The fetch goes on whether or not anybody reads this.
		}
		switch {
		case p.Waiting > 0:
		case p.Failed+p.Cancelled > 0:
			return cmp.Or(printTable(out, failureRows(p)), errors.New("not all studies have come; run it again for the rest"))
		default:
			return printTable(out, []string{`See "dentinel jobs list fetched" for the reports.`})
		}
	}
}
