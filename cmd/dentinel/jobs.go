package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"dentinel/internal/console/api"
	"dentinel/internal/identity"
	"dentinel/internal/node/admin"
)

// A jobsRequest asks the node, and returns its reply both as data and as lines for people.
type jobsRequest func(ctx context.Context, client *api.Client, args []string) (reply any, rows []string, err error)

// jobsGroup is what the subcommands share.
type jobsGroup struct {
	cmd    *cobra.Command
	file   *settingsFile
	asJSON bool
}

func jobsCommand() *cobra.Command {
	g := &jobsGroup{cmd: &cobra.Command{
		Use:   "jobs",
		Short: "List a running node's scans, and act on one",
		Long: `List a running node's scans, and act on one. An ID is that of a scan, as "list" shows it, or of a job,
as the log does.

For a node on another machine, set DENTINEL_URL and DENTINEL_TOKEN.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}}
	g.file = settingsFlag(g.cmd)
	g.cmd.PersistentFlags().BoolVar(&g.asJSON, "json", false, "print the node's reply as JSON")

	g.addList()
	g.add("show ID", "Show a scan with its deliveries and timeline",
		func(ctx context.Context, c *api.Client, args []string) (any, []string, error) {
			detail, err := c.Job(ctx, args[0])
			return detail, detailRows(detail), err
		})
	for action, short := range map[admin.Action]string{
		admin.Retry:     "Try a failed job, or its deliveries, again now",
		admin.Complete:  "Stop waiting for more slices, and analyse what has come",
		admin.Reanalyze: "Analyse a scan again, as a new revision",
		admin.Release:   "Let a scan that is held go on",
		admin.Resend:    "Send a scan's results to its destinations again",

		admin.ConfirmIdentity: "Confirm that a scan is its patient's, whatever a copy of it says",
		admin.SkipMessage:     "Give up on the message that a RIS does not take, so that later ones can go",
	} {
		g.add(string(action)+" ID", short, func(ctx context.Context, c *api.Client, args []string) (any, []string, error) {
			job, err := c.Act(ctx, args[0], action)
			return job, []string{fmt.Sprintf("%s is now %s.", job.Scan, job.State)}, err
		})
	}
	g.addRetract()
	g.addCorrectIdentity()
	g.addDelete()
	return g.cmd
}

func (g *jobsGroup) add(use, short string, request jobsRequest) *cobra.Command {
	cmd := &cobra.Command{
		Use:   use,
		Short: short,
		Args:  cobra.MatchAll(cobra.ExactArgs(1), noBlankArgs),
		RunE: func(cmd *cobra.Command, args []string) error {
			client, err := g.file.connect()
			if err != nil {
				return err
			}
			reply, rows, err := request(cmd.Context(), client, args)
			if err != nil {
				return withStatus(err)
			}
			if !g.asJSON {
				return printTable(cmd.OutOrStdout(), rows)
			}
			encoder := json.NewEncoder(cmd.OutOrStdout())
			encoder.SetIndent("", "  ")
			return encoder.Encode(reply)
		},
	}
	g.cmd.AddCommand(cmd)
	return cmd
}

func noBlankArgs(_ *cobra.Command, args []string) error {
	if strings.Trim(args[0], " ./") == "" {
		return fmt.Errorf("%q is no ID", args[0])
	}
	return nil
}

func (g *jobsGroup) addList() {
	var filter admin.Filter
	var states []string
	cmd := g.add("list [WORD...]", "List scans, newest first; words search names, ids, accession numbers and dates",
		func(ctx context.Context, c *api.Client, words []string) (any, []string, error) {
			filter.Text = strings.Join(words, " ")
			page, err := c.Jobs(ctx, filter)
			return page, listRows(page, filter.Offset), err
		})
	cmd.Args = func(*cobra.Command, []string) error {
		for _, word := range states {
			state := admin.State(strings.ToLower(strings.TrimSpace(word)))
			if !slices.Contains(admin.States, state) {
				return fmt.Errorf("%q is no state; use some of %v", word, admin.States)
			}
			filter.States = append(filter.States, state)
		}
		if filter.Limit < 1 || filter.Limit > 500 || filter.Offset < 0 {
			return fmt.Errorf("--limit %d --offset %d: give a limit from 1 to 500, and an offset of 0 or more",
				filter.Limit, filter.Offset)
		}
		return nil
	}
	cmd.Flags().StringSliceVar(&states, "state", nil, fmt.Sprint("only these, parted by commas: ", admin.States))
	cmd.Flags().StringVar(&filter.Sender, "sender", "", "only from this modality or folder")
	cmd.Flags().BoolVar(&filter.Problems, "problems", false, "only those that need somebody's attention")
	cmd.Flags().IntVar(&filter.Limit, "limit", 50, "how many to list, up to 500")
	cmd.Flags().IntVar(&filter.Offset, "offset", 0, "how many to skip")
}

func (g *jobsGroup) addRetract() {
	var retraction api.Retraction
	cmd := g.add("retract ID --reason TEXT", "Withdraw a scan's results, and list the copies to check by hand",
		func(ctx context.Context, c *api.Client, args []string) (any, []string, error) {
			copies, err := c.Retract(ctx, args[0], retraction)
			if len(copies) == 0 {
				return []admin.Copy{}, []string{"Retracted. No destination had a copy."}, err
			}
			return copies, append([]string{
				"Retracted. Not every PACS obeys a rejection note, so check these copies by hand:", "",
			}, copyRows(copies)...), err
		})
	cmd.Flags().StringVar(&retraction.Reason, "reason", "", "why, for the timeline")
	cmd.Flags().BoolVar(&retraction.WrongPatient, "wrong-patient", false, "the scan was filed under the wrong patient")
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
}

func (g *jobsGroup) addCorrectIdentity() {
	var cmd *cobra.Command
	var right identity.Identity
	var offered bool
	fields := []struct {
		flag, usage string
		value       *string
	}{
		{"name", "the patient's, as Family^Given", &right.Name}, {"patient-id", "the patient's ID", &right.ID},
		{"issuer", "who issued that ID", &right.Issuer}, {"birth-date", "such as 1980-12-31", &right.BirthDate},
		{"sex", "F, M or O", &right.Sex}, {"accession", "the accession number", &right.Accession},
	}
	cmd = g.add("correct-identity ID", "Reissue a scan's report under another identity, and retract the old one",
		func(ctx context.Context, c *api.Client, args []string) (any, []string, error) {
			detail, err := c.Job(ctx, args[0])
			if err != nil {
				return nil, nil, err
			}
			if right = detail.Identity(); offered {
				if detail.Offered == nil {
					return nil, nil, exitError{exitRefused, errors.New("no copy offers another identity; give one with the flags")}
				}
				right = *detail.Offered
			}
			for _, field := range fields {
				if flag := cmd.Flags().Lookup(field.flag); flag.Changed {
					*field.value = flag.Value.String()
				}
			}
			job, err := c.CorrectIdentity(ctx, cmp.Or(detail.ID, args[0]), right)
			return job, []string{tableRow(fmt.Sprintf("Reissued for %s, in scan %s.", patientText(job.Patient), job.Scan))}, err
		})
	names := []string{"offered"}
	cmd.Flags().BoolVar(&offered, "offered", false, `take the identity with which a copy came, as "show" gives it`)
	for _, field := range fields {
		cmd.Flags().String(field.flag, "", field.usage)
		names = append(names, field.flag)
	}
	cmd.MarkFlagsOneRequired(names...)
}

func (g *jobsGroup) addDelete() {
	var force bool
	cmd := g.add("delete ID", "Remove a scan and all its results from the node; destinations keep their copies",
		func(ctx context.Context, c *api.Client, args []string) (any, []string, error) {
			return map[string]string{"deleted": args[0]}, []string{"Deleted " + args[0] + "."}, c.Delete(ctx, args[0], force)
		})
	cmd.Flags().BoolVar(&force, "force", false, "even if a destination is still owed something")
}
