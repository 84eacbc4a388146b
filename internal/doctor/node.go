package doctor

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"
	"time"

	"dentinel/conf"
	"dentinel/internal/console/api"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/retry"
	"dentinel/internal/node/store/datadir"
)

// startTime is how long a node may hold its ports and its data folder before its API answers.
const startTime = 10 * time.Second

// node asks a running node how it is. Only if there is none must the ports be free.
func (d Doctor) node(ctx context.Context) []Finding {
	for deadline := time.Now().Add(startTime); ; {
		if status, err := d.status(ctx); err == nil {
			return d.running(status)
		}
		findings := d.silent(ctx)
		maybeStarting := slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Failed })
		if !maybeStarting || time.Now().After(deadline) || !retry.Sleep(ctx, 250*time.Millisecond) {
			return findings
		}
	}
}

func (d Doctor) status(ctx context.Context) (admin.Status, error) {
	ctx, cancel := context.WithTimeout(ctx, peerTimeout)
	defer cancel()
	client, err := api.Connect(d.Settings)
	if err != nil {
		return admin.Status{}, err
	}
	return client.Status(ctx)
}

func (d Doctor) silent(ctx context.Context) []Finding {
	if datadir.InUse(string(d.Settings.DataDir)) {
		return []Finding{
			Failed.on("node", "it holds the data folder, but its API does not answer; see its log, and restart it"),
		}
	}
	findings := []Finding{
		Warning.on("node", `not running; start it with "systemctl start dentinel" or "dentinel serve"`),
		freePort(ctx, "dicom.listen", d.Settings.DICOM.Listen),
		freePort(ctx, "http.listen", d.Settings.HTTP.Listen),
	}
	if d.Settings.HL7.Listen != "" {
		findings = append(findings, freePort(ctx, "hl7.listen", d.Settings.HL7.Listen))
	}
	return findings
}

func (d Doctor) running(status admin.Status) []Finding {
	findings := []Finding{OK.on("node", "running since %s", status.Started.Local().Format(time.DateTime))}
	if status.Problem != "" {
		findings[0] = Failed.on("node", "running, but not ready: %s", status.Problem)
	}
	dicom := d.Settings.DICOM
	if status.AETitle == string(dicom.AETitle) && sameListener(dicom.Listen, status.Address) {
		findings = append(findings, OK.on("port", "the node listens as %s on %s", status.AETitle, status.Address))
	} else {
		findings = append(findings,
			Warning.on("port", "the node listens as %s on %s, and the settings say %s on %s; restart it",
				status.AETitle, status.Address, dicom.AETitle, dicom.Listen))
	}
	switch listen := d.Settings.HL7.Listen; {
	case listen == "" && status.HL7Address == "":
	case listen != "" && status.HL7Address != "" && sameListener(listen, status.HL7Address):
		findings = append(findings, OK.on("port", "the node takes ADT messages on %s", status.HL7Address))
	default:
		findings = append(findings, Warning.on("port", "hl7.listen has changed since the node started; restart it"))
	}
	if status.Paused {
		findings = append(findings, Warning.on("delivery", "paused; resume it in the console"))
	}
	for _, debt := range status.Debts {
		owed := fmt.Sprintf("%s has been owed %d objects since %s",
			debt.Destination, debt.Objects, debt.Oldest.Local().Format(time.DateTime))
		if debt.Removed {
			findings = append(findings,
				Warning.on("delivery", "%s, but is no longer a destination; add it again, or drop them in the console", owed))
		} else if debt.Reason != "" {
			findings = append(findings, Warning.on("delivery", "%s, and the node keeps trying: %s", owed, debt.Reason))
		}
	}
	for _, state := range []admin.State{admin.Held, admin.Failed} {
		if n := status.Scans[state]; n > 0 {
			findings = append(findings, Warning.on("scans", `%d %s; see "dentinel jobs list --state %[2]s"`, n, state))
		}
	}
	return findings
}

func sameListener(setting conf.Address, actual string) bool {
	want, err := net.ResolveTCPAddr("tcp", string(setting))
	got, other := net.ResolveTCPAddr("tcp", actual)
	if err != nil || other != nil {
		return false
	}
	everywhere := func(ip net.IP) bool { return ip == nil || ip.IsUnspecified() }
	return (want.Port == got.Port || want.Port == 0) &&
		(want.IP.Equal(got.IP) || everywhere(want.IP) && everywhere(got.IP))
}

func freePort(ctx context.Context, key string, address conf.Address) Finding {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", string(address))
	switch {
	case err == nil:
		_ = listener.Close()
		return OK.on("port", "%s is free for %s", address, key)
	case errors.Is(err, syscall.EADDRINUSE):
		return Failed.on("port", `%s is in use; stop the program that "ss -ltnp" shows there, or set another port in %s`,
			address, key)
	case errors.Is(err, syscall.EACCES):
		return Warning.on("port",
			"%s needs a privilege that the systemd unit has and this user lacks; without systemd, "+
				"set a port above 1023 in %s", address, key)
	}
	return Failed.on("port", "%v; set %s to an address of this machine", err, key)
}
