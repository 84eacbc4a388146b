package main

import (
	"context"

	"dentinel/internal/console"
	"dentinel/internal/node"
)

func mountConsole(_ context.Context, n *node.Node) error {
	handler, err := console.New(n)
	if err == nil {
		n.Mount(handler)
	}
	return err
}
