package model

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	library     = "libonnxruntime.so"
	runtimeHint = "run 'make runtime', or set analysis.onnxruntime (--runtime) to the library of ONNX Runtime " +
		"1.31 or later"
)

var loading sync.Mutex

// loadRuntime loads ONNX Runtime for the life of the process.
func loadRuntime(path string) error {
	loading.Lock()
	defer loading.Unlock()
	if ort.IsInitialized() {
		return nil
	}
	path, err := findRuntime(path)
	if err != nil {
		return err
	}
	// The library reads this as it loads; DisableTelemetry would come too late.
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil {
		return err
	}
	ort.SetSharedLibraryPath(path)
	if err := ort.InitializeEnvironment(ort.WithLogLevelFatal()); err != nil {
		return fmt.Errorf("cannot load ONNX Runtime (%w): %s", err, runtimeHint)
	}
	return nil
}

// findRuntime prefers the copy that was installed with the program, and leaves the rest to the system's loader.
func findRuntime(path string) (string, error) {
	if path != "" {
		return filepath.Abs(path)
	}
	executable, err := os.Executable()
	if err != nil {
		return "", err
	}
	for _, folder := range []string{"../lib", "../lib/dentinel", "."} {
		installed := filepath.Join(filepath.Dir(executable), folder, library)
		if _, err := os.Stat(installed); err == nil {
			return installed, nil
		}
	}
	return library, nil
}
