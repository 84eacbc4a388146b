package node

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"dentinel/conf"
	"dentinel/internal/dicom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/testkit/must"
	"dentinel/internal/volume"
)

// TestMain lets the test binary stand in for dentinel: as a node or a worker that can be killed, and as an analysis
// without a model. It is also nats-server.
func TestMain(m *testing.M) {
	var err error
	switch {
	case len(os.Args) > 3 && os.Args[1] == "serve":
		err = serve(os.Args[3])
	case len(os.Args) > 3 && os.Args[1] == "worker":
		err = work(os.Args[3])
	case len(os.Args) > 3 && os.Args[1] == natsCommand:
		err = serveNATS(os.Args[3])
	case len(os.Args) > 2 && os.Args[1] == analyze.JobCommand:
		err = pretendToAnalyse(os.Args[2:])
	default:
		os.Exit(m.Run())
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dentinel:", err)
		os.Exit(1)
	}
}

func serve(path string) error {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	settings := must.Get(conf.Load(path))
	n, err := Open(ctx, settings, must.Get(os.Executable()), settings.Log.Logger(os.Stderr))
	if err != nil {
		return err
	}
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	go n.ReloadOn(ctx, hangups, func() (*conf.Settings, error) { return conf.Load(path) })
	obeySignals(ctx, n)
	return n.Run(ctx)
}

var resultClasses = map[string]string{
	"sr": dicom.Comprehensive3DSRStorage, "text_sr": dicom.BasicTextSRStorage, "seg": dicom.SegmentationStorage,
	"pdf": dicom.EncapsulatedPDFStorage, "image": dicom.SecondaryCaptureImageStorage,
}

// pretendToAnalyse does what the scan's description says. Its results hold the request, and differ in each run.
func pretendToAnalyse(args []string) error {
	dir := args[0]
	if dir == "--check" {
		return pretendToLoad(args[2])
	}
	var request analyze.Request
	must.Do(json.Unmarshal(must.Get(os.ReadFile(filepath.Join(dir, analyze.RequestFile))), &request))
	if err := pretendToLoad(request.Runtime); err != nil {
		return err
	}
	plan, err := volume.PlanSeries(context.Background(), request.Instances, volume.Options{SliceDirection: request.SliceDirection})
	if err != nil {
		_, err = analyze.NotAnalysed(context.Background(), dir, request, err.Error())
		return err
	}
	misbehave(plan.Header.String(dicom.SeriesDescription), dir)

	pixels := pixelSum(request.Instances)
	outcome := analyze.Outcome{Version: analyze.Version, State: analyze.Analysed}
	for kind, class := range resultClasses {
		uid := dicom.DeriveUID(request.Seed, strconv.Itoa(request.Revision), kind)
		object := dicom.New().Copy(plan.Header, dicom.StudyInstanceUID, dicom.PatientName, dicom.PatientID).
			Set(dicom.SOPClassUID, class).Set(dicom.SOPInstanceUID, uid).Set(dicom.SeriesInstanceUID, uid+".1").
			Set(dicom.Manufacturer, "Dentinel").Set(dicom.SeriesDescription, kind).SetInt(dicom.InstanceNumber, os.Getpid()).
			Set(dicom.ImageComments, pixels).Set(dicom.TextValue, string(must.Get(json.Marshal(request))))
		must.Do(dicom.WriteFile(filepath.Join(dir, kind+".dcm"), object, dicom.ExplicitVRLittleEndian))
		outcome.Objects = append(outcome.Objects, analyze.Object{Kind: kind, File: kind + ".dcm", SOPClassUID: class, SOPInstanceUID: uid, SeriesInstanceUID: uid + ".1"})
	}
	must.Do(os.Mkdir(filepath.Join(dir, "more"), 0o700))
	must.Do(os.WriteFile(filepath.Join(dir, "more", "extra.txt"), nil, 0o600))
	return os.WriteFile(filepath.Join(dir, analyze.OutcomeFile), must.Get(json.Marshal(outcome)), 0o600)
}

func pretendToLoad(path string) error {
	if _, err := os.Stat(path); path != "" && err != nil {
		return errors.New("no runtime at " + path)
	}
	return nil
}
