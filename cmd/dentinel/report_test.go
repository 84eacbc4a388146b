package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

func TestReportCommands(t *testing.T) {
	dir := t.TempDir()
	file := func(name, text string) string {
		path := filepath.Join(dir, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	record := evidence.Record{Schema: evidence.Schema, Findings: []evidence.Finding{{Label: evidence.Crown, Tooth: 36}}}
	encoded, err := json.Marshal(record)
	if err != nil {
		t.Fatal(err)
	}
	draft := report.Render(record).Text()
	recorded, right, wrong := file("evidence.json", string(encoded)), file("right.txt", draft),
		file("wrong.txt", strings.Replace(draft, "36", "46", 1))
	written := file("written.txt", "No crown on 3.6. Septum deviated.")
	line := `{"evidence": %q, "section": "Mandible", "rewrite": %q}` + "\n"

	for _, c := range []struct {
		args   []string
		in     string
		status int
		want   string
	}{
		{
			[]string{"parse", written}, "", 0,
			`(?s)"negatives".*"crown".*36.*"span": "No crown on 3.6.".*"unparsed": \[\s*"Septum deviated."`,
		},
		{[]string{"parse", written, right}, "", 0, `"findings": \[\](?s).*the reports disagree`},
		{[]string{"parse", filepath.Join(dir, "none")}, "", exitUsage, "no such file"},
		{[]string{"parse", file("empty.txt", "\n")}, "", exitRefused, "is empty"},
		{[]string{"parse", "--model", "any", written}, "", exitUsage, "--url"},
		{[]string{"check", "--evidence", recorded, right}, "", 0, "exactly"},
		{
			[]string{"check", "--evidence", recorded, wrong}, "", exitRefused,
			"states crown at 46.*\n.*does not state crown at 36",
		},
		{
			[]string{"check", "--evidence", recorded, "--section", "Mandible", file("one.txt", "Tooth 36 is crowned.")},
			"", 0, "exactly",
		},
		{[]string{"check", "--evidence", right, right}, "", exitRefused, "no evidence record"},
		{
			[]string{"drafts", recorded}, "", 0,
			`"section":"Mandible","system":"Rewrite.*"draft":"Mandible:\\nProsthetic crown in position 36.\\n"}`,
		},
		{
			[]string{"verdicts"}, fmt.Sprintf(line+line, recorded, "A crown on 36.", recorded, ""), 0,
			`"accepted"}\n.*"rejected"`,
		},
		{[]string{"verdicts"}, `{"section": "Mandible"}`, exitRefused, "line 1 needs"},
	} {
		var said strings.Builder
		cmd := reportCommand()
		cmd.SetArgs(c.args)
		cmd.SetIn(strings.NewReader(c.in))
		cmd.SetOut(&said)
		cmd.SetErr(&said)
		err := cmd.ExecuteContext(t.Context())
		if exit, _ := errors.AsType[exitError](err); exit.status != c.status || (err == nil) != (c.status == 0) ||
			!regexp.MustCompile(c.want).MatchString(said.String()) {
			t.Errorf("%v: %v, want status %d and %q in:\n%s", c.args, err, c.status, c.want, &said)
		}
	}
}
