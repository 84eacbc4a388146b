package pipeline

import (
	"context"

	"dentinel/internal/analysis/model"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// A Scan is a volume with the DICOM header that it came with. Its field Volume is what Analyze takes.
type Scan = volume.Scan

// OpenScan reads the one scan in a folder, a zip, a DICOM file or a NIfTI file.
// Pass the options that it returns to Analyze: they hold the patient's age, without which a child's teeth may be
// numbered as an adult's, and any doubt that the report must mention.
func OpenScan(ctx context.Context, path string) (*Scan, Options, error) {
	scan, possiblyIncomplete, err := volume.LoadSingle(ctx, path, volume.Options{})
	if err != nil {
		return nil, Options{}, err
	}
	options := Options{AgeYears: volume.AgeYears(scan.Header)}
	if possiblyIncomplete {
		options.Caveats = []evidence.Caveat{evidence.PossiblyIncomplete}
	}
	return scan, options, nil
}

// A Bundle is a trained model that is ready to run. Its method Close frees it.
type Bundle = model.Bundle

// BundleOptions say which bundle to load, and how to run it.
type BundleOptions struct {
	// Folder holds the bundle's manifest.json. If it is empty, the built-in bundle is loaded.
	Folder string
	// Runtime is the path of ONNX Runtime's shared library. If it is empty, the library is looked for beside the
	// program, and then by the system's loader. A process keeps the first library that it loads.
	Runtime string
	// CUDA runs the networks on the first NVIDIA GPU, which takes the GPU build of ONNX Runtime.
	CUDA bool
}

// OpenBundle checks a bundle's files, and loads it.
func OpenBundle(options BundleOptions) (*Bundle, error) {
	return model.Open(model.Options{Bundle: options.Folder, Runtime: options.Runtime, CUDA: options.CUDA})
}
