// Package docs holds the tests that keep the manual true.
package docs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"dentinel/dimse"
	"dentinel/internal/dicom"
	"dentinel/internal/dicom/query"
	"dentinel/internal/node/intake"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/testkit/peertest"
	"dentinel/sr"
)

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// table returns some columns of the first table under a heading of the statement, joined by spaces and without
// backticks.
func table(t *testing.T, heading string, columns ...int) (rows []string) {
	t.Helper()
	found := regexp.MustCompile(`(?m)^#+ ` + heading + `\n(?:[^|#\n].*\n|\n)*\|.*\n\|.*\n((?:\|.*\n)+)`).
		FindStringSubmatch(read(t, "conformance.md"))
	if found == nil {
		t.Fatalf("conformance.md has no table under %q", heading)
	}
	for line := range strings.Lines(strings.ReplaceAll(found[1], "`", "")) {
		var picked []string
		for _, column := range columns {
			picked = append(picked, strings.TrimSpace(strings.Split(line, "|")[1+column]))
		}
		rows = append(rows, strings.Join(picked, " "))
	}
	return rows
}

// inSource returns the groups of each match, joined by spaces, in the product's Go files that the globs name.
func inSource(t *testing.T, expression string, globs ...string) (matches []string) {
	t.Helper()
	comment, wanted := regexp.MustCompile(`(?m)^\s*//.*`), regexp.MustCompile(expression)
	for _, glob := range globs {
		paths, _ := filepath.Glob(filepath.Join("..", glob))
		for _, path := range slices.DeleteFunc(paths, func(path string) bool { return strings.HasSuffix(path, "_test.go") }) {
			for _, match := range wanted.FindAllStringSubmatch(comment.ReplaceAllString(read(t, path), ""), -1) {
				matches = append(matches, strings.Join(match[1:], " "))
			}
		}
	}
	if matches == nil {
		t.Fatalf("nothing in %s matches %s", globs, expression)
	}
	return matches
}

func same(t *testing.T, stated, actual []string) {
	t.Helper()
	for _, row := range stated {
		if !slices.Contains(actual, row) {
			t.Errorf("conformance.md states %q, which the code does not bear out", row)
		}
	}
	for _, row := range actual {
		if !slices.Contains(stated, row) {
			t.Errorf("conformance.md lacks %q", row)
		}
	}
}

// under lists a root and the UIDs below it, whose further numbers go up to the limits.
func under(root string, limits ...int) []string {
	uids := []string{root}
	for n := 1; len(limits) > 0 && n <= limits[0]; n++ {
		uids = append(uids, under(fmt.Sprint(root, ".", n), limits[1:]...)...)
	}
	return uids
}

func TestServices(t *testing.T) {
	server := &dimse.Server{Log: slog.New(slog.DiscardHandler),
		Accept: func(context.Context, dimse.Peer) (dimse.Services, error) {
			return dimse.Services{Query: query.Handler{}, Commit: struct{ dimse.CommitHandler }{}}, nil
		}}
	listener := peertest.Listen(t)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Shutdown(t.Context()) })

	const worklist, procedureStep = "1.2.840.10008.5.1.4.31", "1.2.840.10008.3.1.2.3.3"
	var probes []dimse.Instance
	for _, class := range slices.Concat(table(t, "Services", 1), under("1.2.840.10008.5.1.4.1.2", 5, 3),
		[]string{dicom.Verification, dicom.StorageCommitmentPushModel, worklist, procedureStep}) {
		probes = append(probes, dimse.Instance{
			ClassUID: class, InstanceUID: "1", Syntaxes: []string{dicom.ImplicitVRLittleEndian},
			Open: func(string) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("")), nil },
		})
	}
	client, err := dimse.Remote{Address: listener.Addr().String(), CallingAE: "A", CalledAE: "B"}.Dial(t.Context(), probes)
	if err != nil {
		t.Fatal(err)
	}
	var offered []string
	for _, probe := range probes {
		// A C-STORE is answered, with a failure, only on a context that was accepted.
		_, err := client.Store(t.Context(), probe)
		if _, answered := errors.AsType[*dimse.StatusError](err); answered {
			offered = append(offered, probe.ClassUID)
		}
	}
	same(t, table(t, "Services", 1), offered)
}

func TestIdentity(t *testing.T) {
	same(t, table(t, "Associations", 1)[:2], []string{dicom.ImplementationUID, dicom.ImplementationName})
}

func TestClasses(t *testing.T) {
	analysed := slices.DeleteFunc(under("1.2.840.10008.5.1.4.1.1", 500, 9, 9), func(uid string) bool {
		return !dicom.IsVolumeClass(uid)
	})
	same(t, table(t, "Classes analysed", 1), analysed)

	var created []string
	for _, kind := range append(sr.Kinds(), sr.Rejected) {
		created = append(created, kind.SOPClassUID())
	}
	same(t, table(t, "Classes created", 1), created)
}

func TestTransferSyntaxes(t *testing.T) {
	missing := strings.Join(dicom.MissingCodecs(), "; ")
	if missing != "" {
		peertest.Missing(t, "a codec ("+missing+")", "the Debian packages libcharls2 and libopenjp2-7")
	}
	var accepted []string
	receiver := intake.NewReceiver(nil, spool.Sender{}, nil, slog.Default())
	for _, syntax := range under(dicom.ImplicitVRLittleEndian, 9, 255) {
		if receiver.Accepts(dicom.CTImageStorage, syntax) {
			accepted = append(accepted, syntax+map[bool]string{true: " yes", false: " no"}[dicom.CanTranscode(syntax)])
		}
	}
	same(t, table(t, "Transfer syntaxes", 1, 3), accepted)
}

func TestQueryKeys(t *testing.T) {
	var keys []string
	for _, level := range query.Levels {
		for _, tag := range level.Keys() {
			keys = append(keys, level.Name+" "+tag.String())
		}
	}
	same(t, table(t, "Keys", 0, 1, 2), keys)
}

func TestStatuses(t *testing.T) {
	uses := inSource(t, `\b(Status[A-Z]\w+)`, "dimse/*.go", "internal/dicom/query/*.go", "internal/node/*.go",
		"internal/node/*/*.go", "internal/node/*/*/*.go")
	var sent []string
	for _, definition := range inSource(t, `(Status\w+) +Status = 0x(\w+)`, "dimse/status.go") {
		const definitionAndMeaning = 2
		name, code, _ := strings.Cut(definition, " ")
		if len(slices.DeleteFunc(slices.Clone(uses), func(use string) bool { return use != name })) > definitionAndMeaning {
			sent = append(sent, code)
		}
	}
	same(t, table(t, "Statuses", 0), sent)
}

func TestCharacterSets(t *testing.T) {
	stated := strings.Split(strings.Join(table(t, "Character sets", 1), ", "), ", ")
	for _, term := range stated {
		if err := dicom.CheckCharset(term); err != nil {
			t.Error(err)
		}
	}
	const romaji = 14 // the lower half of ISO_IR 13, with no term of its own
	for number := range 300 {
		listed := slices.ContainsFunc(stated, func(term string) bool {
			return strings.HasSuffix(term, fmt.Sprint("IR ", number))
		})
		if !listed && number != romaji && dicom.CheckCharset(fmt.Sprint("ISO_IR ", number)) == nil {
			t.Errorf("conformance.md lacks ISO_IR %d", number)
		}
	}
}

var filesWithCodes = []string{"sr/*.go", "pipeline/evidence/*.go"}

func TestPrivateCodes(t *testing.T) {
	same(t, table(t, "Private codes", 0, 1), inSource(t, `private\("(.+?)", "(.+?)"\)`, filesWithCodes...))
}

func TestUnconfirmedCodes(t *testing.T) {
	stated := table(t, "Unconfirmed SNOMED CT codes", 0, 1)
	used := inSource(t, `sct\("(\d+)", "(.+?)"\)`, filesWithCodes...)
	same(t, stated, slices.DeleteFunc(slices.Clone(used), func(code string) bool {
		return !slices.Contains(stated, code)
	}))
	t.Run("none is left out", func(t *testing.T) {
		graded := read(t, peertest.Shared(t, "reference", "codes.tsv"))
		same(t, stated, slices.DeleteFunc(used, func(code string) bool {
			return regexp.MustCompile(`(?m)\t` + strings.Fields(code)[0] + `\tSCT\t.*\tA$`).MatchString(graded)
		}))
	})
}
