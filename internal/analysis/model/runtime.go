package model

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	library = "libonnxruntime.so"
	mend    = "run 'make runtime', or set analysis.onnxruntime (--runtime) to the library of ONNX Runtime 1.31 or later"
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
		return fmt.Errorf("cannot load ONNX Runtime (%w): %s", err, mend)
	}
	return nil
}

// findRuntime looks beside the executable, and never in the working directory, which anyone may have written to.
func findRuntime(path string) (string, error) {
	places := []string{path}
	if path == "" {
		executable, err := os.Executable()
		if err != nil {
			return "", err
		}
		bin := filepath.Dir(executable)
		places = []string{
			filepath.Join(bin, "..", "lib", library), filepath.Join(bin, "..", "lib", "dentinel", library), filepath.Join(bin, library),
		}
	}
	for _, place := range places {
		if _, err := os.Stat(place); err == nil {
			return filepath.Abs(place)
		}
	}
	return "", fmt.Errorf("ONNX Runtime is not at %s: %s", places[0], mend)
}
