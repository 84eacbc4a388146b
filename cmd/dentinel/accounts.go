package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"dentinel/internal/console/account"
	"dentinel/internal/console/api"
)

func accountsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "accounts",
		Short: "List, add and reset the accounts of a running node's console",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	file := settingsFlag(cmd)
	withNode := func(run func(*cobra.Command, *api.Client, []string) error) func(*cobra.Command, []string) error {
		return func(cmd *cobra.Command, args []string) error {
			client, err := file.connect()
			if err != nil {
				return err
			}
			return withStatus(run(cmd, client, args))
		}
	}

	var role, fullName string
	add := &cobra.Command{
		Use: "add NAME", Short: "Make an account, and print its provisional password", Args: cobra.ExactArgs(1),
		RunE: withNode(func(cmd *cobra.Command, client *api.Client, args []string) error {
			invitation, err := client.AddAccount(cmd.Context(), account.Account{
				Name: args[0], FullName: fullName, Role: account.Role(role),
			})
			if err != nil {
				return err
			}
			return printInvitation(cmd, invitation)
		}),
	}
	add.Flags().StringVar(&role, "role", string(account.Viewer), "administrator, reporter or viewer")
	add.Flags().StringVar(&fullName, "full-name", "", "the `NAME` under which a reporter signs")

	cmd.AddCommand(add, &cobra.Command{
		Use: "list", Short: "List the accounts", Args: cobra.NoArgs, RunE: withNode(listAccounts),
	}, &cobra.Command{
		Use: "reset NAME", Short: "Let an account in again, and print its provisional password", Args: cobra.ExactArgs(1),
		RunE: withNode(func(cmd *cobra.Command, client *api.Client, args []string) error {
			invitation, err := client.ResetAccount(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			return printInvitation(cmd, invitation)
		}),
	})
	return cmd
}

func listAccounts(cmd *cobra.Command, client *api.Client, _ []string) error {
	accounts, err := client.Accounts(cmd.Context())
	if err != nil {
		return err
	}
	rows := []string{tableRow("NAME", "ROLE", "STATE", "FULL NAME")}
	for _, a := range accounts {
		rows = append(rows, tableRow(a.Name, a.Role, a.State(), a.FullName))
	}
	return printTable(cmd.OutOrStdout(), rows)
}

// printInvitation leaves the password alone on standard output, for scripts.
func printInvitation(cmd *cobra.Command, invitation api.Invitation) error {
	cmd.PrintErrf("Sign in as %s with this password, which the console then asks to change:\n", invitation.Name)
	_, err := fmt.Fprintln(cmd.OutOrStdout(), invitation.Password)
	return err
}
