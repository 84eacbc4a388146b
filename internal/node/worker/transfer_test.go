package worker

import (
	"archive/tar"
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"dentinel/internal/results/analyze"
	"dentinel/internal/results/llm"
	"dentinel/internal/volume"
)

func TestAScanTravelsWithoutTheNodesPathsAndKey(t *testing.T) {
	log, copied := filepath.Join(t.TempDir(), "series.log"), filepath.Join(t.TempDir(), "scan")
	if err := os.WriteFile(log, []byte("..first..replaced..second"), 0o600); err != nil {
		t.Fatal(err)
	}
	var wire bytes.Buffer
	err := WriteScan(&wire, analyze.Request{
		Seed: "key", Rewriter: llm.Config{Model: "small", APIKey: "secret"},
		Instances: []volume.Source{{Path: log, Offset: 19, Size: 6}, {Path: log, Offset: 2, Size: 5}},
	})
	sent := wire.String()
	if err != nil || strings.Contains(sent, "secret") || strings.Contains(sent, "series.log") ||
		!strings.HasSuffix(sent, "}secondfirst") {
		t.Fatalf("%v: %s", err, sent)
	}
	request, err := readScan(&wire, copied)
	if text, _ := os.ReadFile(copied); err != nil || string(text) != "secondfirst" ||
		request.Rewriter.Model != "small" || request.Instances[1] != (volume.Source{Path: copied, Offset: 6, Size: 5}) {
		t.Errorf("%v: %q for %+v", err, text, request)
	}
	for name, text := range map[string]string{
		"cut short": sent[:len(sent)-1], "with an unknown setting": `{"later":1,` + sent[1:],
	} {
		if _, err := readScan(strings.NewReader(text), filepath.Join(t.TempDir(), "scan")); err == nil {
			t.Errorf("a scan %s was taken", name)
		}
	}
}

func TestResultsStayInTheirFolder(t *testing.T) {
	for _, entry := range []tar.Header{
		{Name: "../beside"},
		{Name: "link", Typeflag: tar.TypeSymlink, Linkname: ".."},
		{Name: "huge", Size: maxResultBytes + 1},
		{Name: "cut short", Size: 10},
	} {
		var wire bytes.Buffer
		if err := tar.NewWriter(&wire).WriteHeader(&entry); err != nil {
			t.Fatal(err)
		}
		parent := t.TempDir()
		folder := filepath.Join(parent, "job")
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
		err := ReadResults(&wire, folder, analyze.Request{})
		if beside, _ := os.ReadDir(parent); err == nil || len(beside) != 1 {
			t.Errorf("%s: %v, %v", entry.Name, err, beside)
		}
	}
}
