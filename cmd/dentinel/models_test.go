package main

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dentinel/internal/testkit/modeltest"
)

func TestModels(t *testing.T) {
	manifest, graph := modeltest.Read(t, "internal/analysis/nnunet/testdata/plain_78_classes")
	good, bad := modeltest.Write(t, manifest, graph), modeltest.Write(t, manifest, graph)
	if err := os.Truncate(filepath.Join(bad, manifest.Segmenter.File), 100); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"list"}, 0, `dentinel-builtin .* cells +\(built in\)`},
		{[]string{"list", filepath.Dir(good)}, exitRefused, `(?s)tiny +1 +nnunet.*\(broken\).*checksum`},
		{[]string{"list", filepath.Join(good, "none")}, exitUsage, "no such file"},
		{[]string{"show", good}, 0, `(?s)orientation RAS.*implant +stated.*caries +not assessed`},
		{[]string{"show", bad}, exitRefused, "checksum"},
		{[]string{"verify", bad}, exitRefused, "checksum"},
		{[]string{"verify", "--provider", "tpu"}, exitUsage, "cuda"},
	} {
		var said strings.Builder
		cmd := modelsCommand()
		cmd.SetArgs(c.args)
		cmd.SetOut(&said)
		cmd.SetErr(&said)
		err := cmd.ExecuteContext(t.Context())
		exit, _ := errors.AsType[exitError](err)
		if exit.status != c.status || (err == nil) != (c.status == 0) ||
			!regexp.MustCompile(c.want).MatchString(said.String()) {
			t.Errorf("%v: status %d, want %d and %q in:\n%s", c.args, exit.status, c.status, c.want, &said)
		}
	}
}
