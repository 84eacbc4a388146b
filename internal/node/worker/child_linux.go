package worker

import (
	"fmt"
	"os"
	"syscall"
)

// bindToParent also gives the child a process group of its own, so that Ctrl-C lets it drain with the node.
func bindToParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
}

// preferForOOMKill asks the kernel to spare the node when the machine runs out of memory. A sandbox may forbid it.
func preferForOOMKill(pid int) {
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
}

// residentBytes is 0 for a process that has ended.
func residentBytes(pid int) int64 {
	var size, resident int64
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(text), &size, &resident)
	return resident * int64(os.Getpagesize())
}
