package main

import (
	"context"

	"dentinel/internal/node"
)

func mountConsole(context.Context, *node.Node) error { return nil }
