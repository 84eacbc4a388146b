package pipeline_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"log"
	"os"

	"dentinel/pipeline"
	"dentinel/sr"
)

// This program analyses the scan in the folder "scan" with the built-in model.
// It prints the report, and writes the DICOM objects into the working folder.
func Example() {
	if err := analyzeFolder(context.Background(), "scan"); err != nil {
		log.Fatal(err)
	}
}

func analyzeFolder(ctx context.Context, folder string) error {
	scan, options, err := pipeline.OpenScan(ctx, folder)
	if err != nil {
		return err
	}
	bundle, err := pipeline.OpenBundle(pipeline.BundleOptions{Runtime: os.Getenv("ONNXRUNTIME")})
	if err != nil {
		return err
	}
	defer func() { _ = bundle.Close() }()

	analysis, err := pipeline.Analyze(ctx, scan.Volume, bundle, options)
	if err != nil {
		return err
	}
	fmt.Print(analysis.Report.Text())

	input, err := sr.NewInput(scan, analysis)
	if err != nil {
		return err
	}
	input.Options.Seed = rand.Text() // The UIDs derive from the seed, so each run needs its own.
	objects, err := sr.Build(input)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := os.WriteFile(string(object.Kind)+".dcm", object.Data, 0o600); err != nil {
			return err
		}
	}
	return nil
}
