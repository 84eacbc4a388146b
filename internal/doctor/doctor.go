// Package doctor examines an installation, whether or not its node is running. It changes nothing.
package doctor

import (
	"context"
	"fmt"
	"iter"
	"time"

	"dentinel/conf"
)

// peerTimeout bounds each check that calls a peer.
const peerTimeout = 15 * time.Second

// Verdict is how a check ended.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warning" // the node works, with a limit
	Failed  Verdict = "FAILED"
)

// Finding is the result of one check. Unless all is well, its text ends with how to fix the problem.
type Finding struct {
	Subject string
	Verdict Verdict
	Text    string
}

// Doctor knows one installation.
type Doctor struct {
	Settings *conf.Settings
	File     string // where the settings came from
	Program  string // the dentinel binary, which loads the model in a child
	Worker   bool   // check only what a worker needs
}

// Examine yields each finding as it is made, until ctx ends.
func (d Doctor) Examine(ctx context.Context) iter.Seq[Finding] {
	checks := []func(context.Context) []Finding{d.settings, d.analysis, d.codecs, d.nats, d.rewriter}
	if !d.Worker {
		checks = append(checks, d.bank, d.disk, d.folders, d.certificates, d.node, d.destinations, d.auditRepository,
			d.directories, d.viewer)
	}
	return func(yield func(Finding) bool) {
		for _, check := range checks {
			for _, finding := range check(ctx) {
				if ctx.Err() != nil || !yield(finding) {
					return
				}
			}
		}
	}
}

func (v Verdict) on(subject, format string, args ...any) Finding {
	return Finding{subject, v, fmt.Sprintf(format, args...)}
}

// unless returns a finding with this verdict and the error's text, or if err is nil an OK finding with the formatted
// text.
func (v Verdict) unless(subject string, err error, format string, args ...any) Finding {
	if err != nil {
		return v.on(subject, "%v", err)
	}
	return OK.on(subject, format, args...)
}

func (d Doctor) settings(context.Context) []Finding {
	findings := []Finding{OK.on("settings", "%s", d.File)}
	if !d.Worker {
		for _, warning := range d.Settings.Warnings() {
			findings = append(findings, Warning.on("settings", "%s", warning))
		}
	}
	return findings
}
