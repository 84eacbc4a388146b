// Package analyzetest stands in for the node's child process, so that tests get results quickly and with no model.
package analyzetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"dentinel/internal/dicom"
	"dentinel/internal/results/analyze"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

// Analysis is the stand-in. Its zero value answers each request with a whole result folder, of one sound phantom.
type Analysis struct {
	// Before is called with the job's folder and the scan's header, which is nil when a stored report is drawn again.
	// It may wait, or end the process.
	Before func(dir string, header *dicom.Dataset)
	// MinSlices is the length below which a series is refused.
	MinSlices int
	// Findings are added to the phantom's, and Rewriting is stored beside them as a language model's answer.
	Findings  []evidence.Finding
	Rewriting report.Rewriting
	// Tiny replaces the phantom's results with tiny objects that say what the child was given, for tests of many scans.
	Tiny bool
}

// RunIfChild belongs at the start of TestMain. If a worker started this process, it does the analysis and exits.
func (a Analysis) RunIfChild() {
	if len(os.Args) < 3 || os.Args[1] != analyze.JobCommand {
		return
	}
	if err := a.run(os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "dentinel:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func (a Analysis) run(args []string) error {
	if args[0] == "--check" {
		return loadRuntime(args[slices.Index(args, "--runtime")+1])
	}
	ctx, dir := context.Background(), args[0]
	var request analyze.Request
	if err := analyze.ReadJSON(dir, analyze.RequestFile, &request); err != nil {
		return err
	}
	if request.Voxels {
		return analyze.RunJob(ctx, dir)
	}
	if request.Reissue != nil || request.Stored != nil {
		if a.Before != nil {
			a.Before(dir, nil)
		}
		return analyze.RunJob(ctx, dir)
	}
	if err := loadRuntime(request.Runtime); err != nil {
		return err
	}
	if len(request.Instances) < a.MinSlices {
		return refuse(ctx, dir, request, errors.New("the series has too few slices to show the jaws"))
	}
	plan, err := volume.PlanSeries(ctx, request.Instances, volume.Options{
		SliceDirection: request.SliceDirection, Axes: volume.Axes(request.Axes), Charset: request.Charset,
	})
	if err != nil {
		return refuse(ctx, dir, request, err)
	}
	if a.Before != nil {
		a.Before(dir, plan.Header)
	}
	write := a.writePhantom
	if a.Tiny {
		write = writeTiny
	}
	objects, err := write(dir, request, request.Header(plan.Header))
	if err != nil {
		return err
	}
	return analyze.WriteJSON(dir, analyze.OutcomeFile, analyze.Outcome{
		Version: analyze.Version, State: analyze.Analysed, Objects: objects,
	})
}

// loadRuntime takes any file for ONNX Runtime.
func loadRuntime(path string) error {
	if _, err := os.Stat(path); path != "" && err != nil {
		return errors.New("no runtime at " + path)
	}
	return nil
}

func refuse(ctx context.Context, dir string, request analyze.Request, reason error) error {
	outcome, err := analyze.NotAnalysed(ctx, dir, request, reason.Error())
	if err != nil {
		return err
	}
	outcome.State = analyze.Refused
	return analyze.WriteJSON(dir, analyze.OutcomeFile, outcome)
}

// Reason returns why a "Not analysed" report says that there is no analysis.
func Reason(notice *dicom.Dataset) string {
	sections := notice.Items(dicom.ContentSequence)
	return sections[len(sections)-2].Item(dicom.ContentSequence).String(dicom.TextValue)
}
