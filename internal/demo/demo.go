// Package demo shows the whole path on loopback: a scanner, the real node and a stand-in PACS.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/node"
	"dentinel/internal/volume"
)

const (
	scannerTitle = "SCANNER"
	pacsTitle    = "PACS"
	patience     = 10 * time.Minute
)

const settingsText = `
dicom: {listen: "127.0.0.1:0", quiet: 500ms}
http: {listen: "127.0.0.1:0"}
storage: {reserve: 1MiB}
modalities: [{ae_title: %s, host: 127.0.0.1}]
destinations: [{name: pacs, ae_title: %s, address: %q}]
`

// Demo is one run of the demo.
type Demo struct {
	Scan     *volume.Volume
	Program  string    // the dentinel binary
	Keep     string    // a folder for what the PACS receives, or ""
	Progress io.Writer // gets each step, and the node's warnings
}

// Run pushes the scan, and returns the report that the PACS received.
func (d Demo) Run(ctx context.Context) (report string, err error) {
	scratch, err := os.MkdirTemp("", "dentinel-demo-")
	if err != nil {
		return "", err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	log := slog.New(slog.NewTextHandler(d.Progress, &slog.HandlerOptions{Level: slog.LevelWarn}))

	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	archive := startPACS(listener, log)
	defer archive.stop()
	n, err := d.openNode(ctx, scratch, listener.Addr().String(), log)
	if err != nil {
		return "", err
	}
	running, stop := context.WithTimeout(ctx, patience)
	stopped := make(chan error, 1)
	go func() {
		stopped <- n.Run(running)
		stop()
	}()
	defer func() {
		stop()
		err = errors.Join(err, <-stopped)
	}()

	d.say("The node listens on %s, and a stand-in PACS on %s.", n.DICOMAddress(), listener.Addr())
	d.say("Pushing a synthetic scan of %d×%d×%d voxels by C-STORE...", d.Scan.Size[0], d.Scan.Size[1], d.Scan.Size[2])
	if err := d.push(running, filepath.Join(scratch, "scan"), n.DICOMAddress()); err != nil {
		return "", err
	}
	pushed := time.Now()
	d.say("Waiting for the analysis...")
	select {
	case <-running.Done():
		return "", fmt.Errorf("the PACS received no report: %w", running.Err())
	case objects := <-archive.received:
		d.say("%.1f s after the last slice, the PACS holds:", time.Since(pushed).Seconds())
		defer d.say("")
		return d.show(objects)
	}
}

func (d Demo) say(format string, args ...any) { _, _ = fmt.Fprintf(d.Progress, format+"\n", args...) }

func (d Demo) openNode(ctx context.Context, scratch, pacsAddress string, log *slog.Logger) (*node.Node, error) {
	// A site's own variables would point the demo at its data folder or its PACS.
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "DENTINEL_") &&
			!strings.HasPrefix(name, "DENTINEL_ANALYSIS_") {
			if err := os.Unsetenv(name); err != nil {
				return nil, err
			}
		}
	}
	path := filepath.Join(scratch, "dentinel.yaml")
	if err := os.WriteFile(path, fmt.Appendf(nil, settingsText, scannerTitle, pacsTitle, pacsAddress), 0o600); err != nil {
		return nil, err
	}
	settings, err := conf.Load(path)
	if err != nil {
		return nil, err
	}
	return node.Open(ctx, settings, d.Program, log)
}

func (d Demo) push(ctx context.Context, folder, address string) error {
	err := volume.WriteSeries(folder, d.Scan, volume.SeriesOptions{
		Seed: "demo", PatientName: "Phantom^Demo", PatientID: "DEMO",
	})
	if err != nil {
		return err
	}
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	slices := make([]dimse.Instance, len(files))
	for i, file := range files {
		if slices[i], err = dimse.FileInstance(filepath.Join(folder, file.Name())); err != nil {
			return err
		}
	}
	client, err := dimse.Remote{Address: address, CallingAE: scannerTitle, CalledAE: "DENTINEL"}.Dial(ctx, slices)
	if err != nil {
		return err
	}
	for _, slice := range slices {
		if _, err := client.Store(ctx, slice); err != nil {
			return errors.Join(err, client.Close())
		}
	}
	return client.Close()
}
