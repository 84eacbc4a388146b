package doctor

import (
	"context"
	"crypto/tls"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"dentinel/conf"
)

const (
	// littleRoom is some twenty large scans.
	littleRoom    = 10 << 30
	renewalNotice = 30 * 24 * time.Hour
)

func (d Doctor) disk(context.Context) []Finding {
	// The node makes a folder that is missing, so the nearest one that is there decides.
	folder := string(d.Settings.DataDir)
	for errors.Is(unix.Access(folder, unix.F_OK), fs.ErrNotExist) {
		folder = filepath.Dir(folder)
	}
	var disk unix.Statfs_t
	if err := unix.Access(folder+"/", unix.R_OK|unix.W_OK|unix.X_OK); err != nil {
		return []Finding{
			Failed.on("disk", "cannot write in %s (%v); give the node's user that folder, or set another data_dir", folder, err),
		}
	} else if err := unix.Statfs(folder, &disk); err != nil {
		return []Finding{Failed.on("disk", "cannot reach %s (%v); mount its disk, or set another data_dir", folder, err)}
	}
	free, reserve := disk.Bavail*uint64(disk.Bsize), uint64(d.Settings.Storage.Reserve)
	state := humanize.IBytes(free) + " free for " + string(d.Settings.DataDir)
	switch {
	case free < reserve:
		return []Finding{
			Failed.on("disk",
				"%s, less than storage.reserve, so scans are turned away; free some space, or set storage.keep_scans", state),
		}
	case free < reserve+littleRoom:
		return []Finding{Warning.on("disk", "only %s; enlarge the disk, or set storage.keep_scans", state)}
	}
	return []Finding{OK.on("disk", "%s", state)}
}

func (d Doctor) folders(context.Context) (findings []Finding) {
	for _, f := range d.Settings.Folders {
		finding := OK.on("folder", "%s: %s", f.Name, f.Path)
		if _, err := os.ReadDir(string(f.Path)); err != nil {
			finding = Failed.on("folder", "%s: %v; mount or make it, and let the node's user read it", f.Name, err)
		} else if f.Delete && unix.Access(string(f.Path), unix.W_OK) != nil {
			finding = Failed.on("folder", "%s: cannot delete in %s; let the node's user write there, or remove delete_imported",
				f.Name, f.Path)
		}
		findings = append(findings, finding)
	}
	return findings
}

func (d Doctor) certificates(context.Context) (findings []Finding) {
	for _, listener := range []struct {
		key string
		tls *conf.ServerTLS
	}{{"dicom.tls", d.Settings.DICOM.TLS}, {"http.tls", d.Settings.HTTP.TLS}, {"hl7.tls", d.Settings.HL7.TLS}} {
		if config, err := listener.tls.Config(); config != nil && err == nil { // Loading the settings has checked it.
			findings = append(findings, validity(listener.key, config.Certificates[0], time.Now()))
		}
	}
	return findings
}

func validity(key string, certificate tls.Certificate, now time.Time) Finding {
	end := certificate.Leaf.NotAfter
	switch day := end.Format(time.DateOnly); {
	case now.After(end):
		return Failed.on("certificate", "%s expired on %s; renew it, and restart the node", key, day)
	case now.Add(renewalNotice).After(end):
		return Warning.on("certificate", "%s expires on %s; renew it, and restart the node", key, day)
	default:
		return OK.on("certificate", "%s is valid until %s", key, day)
	}
}
