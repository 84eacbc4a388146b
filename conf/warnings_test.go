package conf

import (
	"regexp"
	"strings"
	"testing"
)

func TestWarnings(t *testing.T) {
	edit := func(old, next string) string { return strings.Replace(minimal, old, next, 1) }
	for text, want := range map[string]string{
		minimal: "^$",
		edit("host: 127.0.0.1", "host: 127.0.0.0/8"): "^$",
		edit("host: 127.0.0.1", "host: 10.0.0.7"):    `^CBCT1 cannot reach .*"0.0.0.0:11112"$`,
		edit("127.0.0.1:8080", ":8080"):              "^other machines can reach the console without TLS",
		"drain: 1s":                                  "^no scanner may send.*\nresults go to no PACS",
	} {
		if got := strings.Join(mustLoad(t, t.TempDir(), text).Warnings(), "\n"); !regexp.MustCompile(want).MatchString(got) {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestTheExampleTakesAnyDataFolder(t *testing.T) {
	for _, folder := range []Path{"/var/lib/dentinel", `/srv/a: #"b"\Zähne`} {
		if got := mustLoad(t, t.TempDir(), Example(string(folder))).DataDir; got != folder {
			t.Errorf("%s became %s", folder, got)
		}
	}
}
