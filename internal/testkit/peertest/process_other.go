//go:build !linux

package peertest

import "os/exec"

func dieWithParent(*exec.Cmd) {}
