package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"dentinel/internal/research/phantom"
	"dentinel/internal/testkit/modeltest"
	"dentinel/internal/volume"
	"dentinel/pipeline/evidence"
)

// TestASitesCases runs bank, record and eval on two phantoms and a blank scan, with the real model.
func TestASitesCases(t *testing.T) {
	t.Setenv("DENTINEL_ANALYSIS_ONNXRUNTIME", modeltest.Runtime(t))
	manifest, graph := modeltest.Read(t, "internal/analysis/model/builtin")
	manifest.Name, manifest.Asserts, manifest.Denies, manifest.Branches = "terse",
		[]evidence.Label{evidence.Missing}, nil, nil
	terse := modeltest.Write(t, manifest, graph)
	t.Chdir(t.TempDir())
	grid := phantom.Field([3]int{120, 120, 96}, 0.7)
	blank := &volume.Volume{Grid: grid, Voxels: make([]int16, grid.Len())}
	const header = "Filename;Main appeal;Present medical history;Oral Check;Diagnosis;Treatment " +
		"plan;Handle;Doctor advices\n"
	err := errors.Join(
		writePhantom("site/1", 8001, grid), os.Rename("site/1/truth.json", "site/1/signed.json"),
		writePhantom("site/2", 8002, grid), os.WriteFile("site/2/report.txt", []byte("Prosthetic crown on tooth 15."), 0o600),
		volume.WriteSeries("site/3", blank, volume.SeriesOptions{Seed: "blank"}),
		os.WriteFile("site/3/report.txt", []byte("Tooth 36 is missing."), 0o600),
		os.WriteFile("records.csv",
			[]byte(header+"1;First;;;;Extraction of *48. Extraction of *11.;;\n2;Second;;;;;;\n3;Third;;;;;;\n"), 0o600),
	)
	if err != nil {
		t.Fatal(err)
	}
	const build = "bank build --scans site --records records.csv --out "
	for _, c := range []struct {
		line   string
		status int
		want   string
	}{
		{build + "bank", 0, `(?s)"3": left out: no jaws.*2 cases to bank; 1 left out`},
		{build + "bank", exitUsage, "new or empty folder"},
		{build + "other --encoder records.csv", exitRefused, "encoder"},
		{"bank build --scans site --records site/2/report.txt --out other", exitRefused, "no header"},
		{"bank eval bank", 0, `none \| +full \| bounded \| evidence`},
		{"bank eval site", exitRefused, "no bank.json"},
		{
			"record site/1 --bank bank", 0,
			`(?s)appeal\n  \(for the dentist\).*\[scan\] +\*48 impacted.*plan\n  \[retrieved\] Extraction of \*48.\nHandle`,
		},
		{
			"record site/2 --bank bank --authority full --json --bundle " + terse, 0,
			`"text": "Second",\s+"origin": "retrieved"`,
		},
		{"record site/3 --bank bank --authority none", exitRefused, "no jaws"},
		{"record site/1 --authority full", exitUsage, "give --bank"},
		{"record site/1 --authority total", exitUsage, "use evidence"},
		{"record nowhere", exitUsage, "does not exist"},
		{
			"eval site --against " + terse, 0,
			`(?s)Cases: 3.*"3": dentinel-builtin .* refused.*builtin[^|]* − terse[^|]*\| +\+0\.[1-9].*\| crown .*not ` +
				`claimed.*Projected`,
		},
		{"eval site --against site", exitRefused, "manifest.json"},
		{"eval site --judge-model m", exitUsage, "--judge-url"},
		{"eval " + filepath.Join("site", "1"), exitRefused, "no case can be used"},
	} {
		var said strings.Builder
		root := &cobra.Command{SilenceUsage: true}
		root.AddCommand(bankCommand(), recordCommand(), evalCommand())
		root.SetArgs(strings.Fields(c.line))
		root.SetOut(&said)
		root.SetErr(&said)
		err := root.ExecuteContext(t.Context())
		if exit, _ := errors.AsType[exitError](err); exit.status != c.status || (err == nil) != (c.status == 0) {
			t.Errorf("%s: status %d, want %d: %v", c.line, exit.status, c.status, err)
		}
		if !regexp.MustCompile(c.want).MatchString(fmt.Sprint(&said)) {
			t.Errorf("%s: no %q in:\n%s", c.line, c.want, &said)
		}
	}
}
