package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"dentinel/internal/demo"
	"dentinel/internal/research/phantom"
)

func demoCommand() *cobra.Command {
	var (
		out  string
		seed uint64
	)
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Push a synthetic scan through a node on loopback, and print the report that its PACS gets",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			program, err := os.Executable()
			if err != nil {
				return err
			}
			scan := phantom.New(seed).Scan(phantom.Field([3]int{275, 275, 225}, 0.4))
			report, err := demo.Demo{Scan: scan, Program: program, Keep: out, Progress: cmd.ErrOrStderr()}.Run(cmd.Context())
			_, unprinted := fmt.Fprint(cmd.OutOrStdout(), report)
			return errors.Join(err, unprinted)
		},
	}
	cmd.Flags().StringVar(&out, "out", "", "keep what the PACS received in `DIR`, the PDF included")
	cmd.Flags().Uint64Var(&seed, "seed", 2, "chooses the patient")
	return cmd
}
