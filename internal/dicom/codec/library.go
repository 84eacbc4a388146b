package codec

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/ebitengine/purego"
)

// Library is a system library that is loaded when a frame first needs it.
type Library struct {
	name, debian string
	files        []string
	functions    map[string]any // pointers to the Go variables that stand for them

	once sync.Once
	err  error
}

// Find returns the path of the library, without loading it.
func (l *Library) Find() (string, error) {
	triplet := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[runtime.GOARCH] + "-linux-gnu"
	folders := append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")),
		"/usr/local/lib", "/usr/lib/"+triplet, "/usr/lib64", "/usr/lib", "/opt/homebrew/lib")
	for _, folder := range folders {
		for _, file := range l.files {
			path := filepath.Join(folder, file)
			if _, err := os.Stat(path); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	return "", &LibraryError{fmt.Errorf("%s is not installed (Debian: %s)", l.name, l.debian)}
}

// LibraryError says that the installation is at fault, not the frame.
type LibraryError struct{ error }

func (l *Library) load() error {
	l.once.Do(func() {
		var path string
		if path, l.err = l.Find(); l.err != nil {
			return
		}
		if err := l.bind(path); err != nil {
			l.err = &LibraryError{fmt.Errorf("cannot load %s; install it again (Debian: %s): %w", l.name, l.debian, err)}
		}
	})
	return l.err
}

func (l *Library) bind(path string) error {
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return err
	}
	for name, function := range l.functions {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(function, address)
	}
	return nil
}
