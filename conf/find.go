package conf

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// Find names the settings file to use when none is given. It returns "" if there is none.
func Find() string {
	if path := os.Getenv(envPrefix + "_CONFIG"); path != "" {
		return path
	}
	if _, err := os.Stat("dentinel.yaml"); err == nil {
		return "dentinel.yaml"
	}
	var places []string
	if program, err := os.Executable(); err == nil {
		places = append(places, filepath.Join(filepath.Dir(program), "../etc/dentinel/dentinel.yaml"))
	}
	for _, path := range append(places, "/etc/dentinel/dentinel.yaml") {
		// A file that this user may not read is still the one meant.
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			return path
		}
	}
	return ""
}
