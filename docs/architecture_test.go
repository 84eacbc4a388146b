package docs

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"dentinel/internal/testkit/peertest"
)

func TestImportsPointDownTheTable(t *testing.T) {
	rows := map[string]int{}
	for i, row := range regexp.MustCompile("(?m)^\\| (`.*?`) \\|").
		FindAllStringSubmatch(section(t, "architecture.md", "Layout and import order"), -1) {
		for folder := range strings.SplitSeq(row[1], ", ") {
			rows["dentinel/"+strings.Trim(folder, "`")] = i
		}
	}
	used := map[string]bool{}
	rowOf := func(pkg string) int {
		for folder := pkg; folder != "."; folder = path.Dir(folder) {
			if row, listed := rows[folder]; listed {
				used[folder] = true
				return row
			}
		}
		t.Fatalf("architecture.md has no row for %s", pkg)
		return 0
	}
	listing := peertest.Run(t, "go", "list", "-f", `{{if .GoFiles}}{{.ImportPath}} {{join .Imports " "}}{{end}}`,
		"dentinel/...")
	for line := range strings.Lines(listing) {
		packages := strings.Fields(line)
		row := rowOf(packages[0])
		for _, imported := range packages[1:] {
			if strings.HasPrefix(imported, "dentinel/") && rowOf(imported) < row {
				t.Errorf("%s imports %s, which is above it in architecture.md", packages[0], imported)
			}
		}
	}
	for folder := range rows {
		if !used[folder] {
			t.Errorf("architecture.md lists %s, which holds no package", folder)
		}
	}
}

// section returns the text of a page from a heading to the next one.
func section(t *testing.T, page, heading string) string {
	t.Helper()
	_, text, found := strings.Cut(read(t, page), "# "+heading+"\n")
	if !found {
		t.Fatalf("%s has no heading %q", page, heading)
	}
	text, _, _ = strings.Cut(text, "\n#")
	return text
}
