package codec

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/ebitengine/purego"
)

// Library is a shared library of the system.
type Library struct {
	name, debian string
	files        []string       // its names on the systems that have it, the usual one first
	functions    map[string]any // pointers to the Go variables that stand for them

	once sync.Once
	err  error
}

// LibraryError says that the installation is at fault, not the frame.
type LibraryError struct{ error }

// Load has the system's loader find the library, once for the life of the process.
func (l *Library) Load() error {
	l.once.Do(func() {
		if err := l.bind(); err != nil {
			l.err = &LibraryError{fmt.Errorf("cannot load %s (Debian: %s): %w", l.name, l.debian, err)}
		}
	})
	return l.err
}

func (l *Library) bind() error {
	var first error
	for _, file := range l.files {
		handle, err := purego.Dlopen(file, purego.RTLD_NOW|purego.RTLD_LOCAL)
		if err == nil {
			return l.register(handle)
		}
		first = cmp.Or(first, err)
	}
	return first
}

func (l *Library) register(handle uintptr) error {
	for name, function := range l.functions {
		address, err := purego.Dlsym(handle, name)
		if err != nil {
			return err
		}
		purego.RegisterFunc(function, address)
	}
	return nil
}
