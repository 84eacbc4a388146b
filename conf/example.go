package conf

import (
	_ "embed"
	"strconv"
	"strings"
)

//go:embed dentinel.example.yaml
var exampleFile string

// Example returns the commented settings file, with this data folder.
func Example(dataDir string) string {
	if strings.ContainsFunc(dataDir, needsQuotes) {
		dataDir = strconv.Quote(dataDir)
	}
	return strings.Replace(exampleFile, "data_dir: ./data", "data_dir: "+dataDir, 1)
}

func needsQuotes(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz./_", r) }
