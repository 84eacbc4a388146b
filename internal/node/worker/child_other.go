//go:build !linux

package worker

import "syscall"

// Only Linux caps a child's memory and ends it with its parent. Elsewhere the node runs for development.

func bindToParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }

func preferForOOMKill(int) {}

func residentBytes(int) int64 { return 0 }
