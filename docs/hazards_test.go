package docs

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestHazardsNameRealTests(t *testing.T) {
	tests, declaration := map[string]bool{}, regexp.MustCompile(`(?m)^func (Test\w+)\(t \*testing\.T\)`)
	err := filepath.WalkDir("..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && path != ".." && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, match := range declaration.FindAllSubmatch(source, -1) {
			tests[string(match[1])] = true
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile("intended-use.md")
	if err != nil {
		t.Fatal(err)
	}
	hazards, name := 0, regexp.MustCompile(`Test\w+`)
	for line := range strings.Lines(string(page)) {
		if !strings.HasPrefix(line, "| ") || strings.HasPrefix(line, "| Hazard ") || strings.HasPrefix(line, "| ---") {
			continue
		}
		hazards++
		cells := strings.Split(line, "|")
		cited := name.FindAllString(cells[3], -1)
		if strings.TrimSpace(cells[2]) == "" || cited == nil {
			t.Errorf("%q lacks a control or a test", cells[1])
		}
		for _, test := range cited {
			if !tests[test] {
				t.Errorf("%q cites %s, which does not exist", cells[1], test)
			}
		}
	}
	if hazards == 0 {
		t.Error("intended-use.md lists no hazard")
	}
}
