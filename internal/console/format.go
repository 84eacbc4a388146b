package console

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"net/netip"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"dentinel/conf"
	"dentinel/internal/bank"
	"dentinel/internal/console/account"
	"dentinel/internal/console/directory"
	"dentinel/internal/node/admin"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/results/picture"
	"dentinel/internal/version"
	"dentinel/internal/volume"
	"dentinel/sr"
)

var functions = template.FuncMap{
	"capital":  func(text any) string { return capital(fmt.Sprint(text)) },
	"sentence": sentence,
	"patient":  func(p admin.Patient) string { return cmp.Or(picture.PersonName(p.Name), "No name") },
	"person":   picture.PersonName,
	"date":     picture.Date,
	"age":      age,
	"bytes":    func(n int64) string { return humanize.IBytes(uint64(max(n, 0))) },
	"comma":    func(n int) string { return humanize.Comma(int64(n)) },
	"plural": func(n int, noun string) string {
		return humanize.Comma(int64(n)) + " " + english.PluralWord(n, noun, "")
	},
	"percent":    percent,
	"join":       join[[]string],
	"has":        has[string],
	"list":       func(values ...any) []any { return values },
	"state":      func(s admin.State) badge { return cmp.Or(badges[s], badge{Text: capital(string(s))}) },
	"problem":    func(p lifecycle.Problem) string { return problemMarks[p] },
	"kind":       kindTitle,
	"origin":     func(origin bank.Origin) string { return origins[origin] },
	"directions": func() []string { return volume.Directions },
	"listening":  netip.ParseAddrPort,
	"source":     func(source string) string { return sources[source] },
	"roles":      account.Roles,
	"version":    version.String,
}

type badge struct{ Text, Tone string }

var badges = map[admin.State]badge{
	admin.Receiving: {"Receiving", "busy"}, admin.Queued: {"Queued", "busy"}, admin.Analysing: {"Analysing", "busy"},
	admin.Delivering: {"Delivering", "busy"}, admin.Delivered: {"Delivered", "good"}, admin.Analysed: {"Analysed", "good"},
	admin.Review: {"Awaiting signature", "warn"}, admin.Held: {"Held", "bad"},
	admin.Refused: {"Refused", "warn"}, admin.Failed: {"Failed", "bad"}, admin.Retracted: {"Retracted", "bad"},
}

// problemMarks lacks the problems that are states, and have a badge already.
var problemMarks = map[lifecycle.Problem]string{
	lifecycle.InConflict: "Identity conflict", lifecycle.OtherDetails: "Other details came", lifecycle.Stuck: "Stuck",
	lifecycle.GivenUp: "Given up", lifecycle.Incomplete: "May be incomplete",
}

var sources = map[string]string{directory.SourceLDAP: "The directory", directory.SourceOIDC: "Single sign-on"}

func kindTitle(kind string) string {
	if kind == conf.Source {
		return "The scan itself"
	}
	return sr.Kind(kind).Title()
}

var origins = map[bank.Origin]string{
	bank.FromScan: "(this scan)", bank.FromPrior: "(this site's usual wording)",
	bank.Retrieved: "(a similar patient's record)",
}

func has[T comparable](values []T, value T) bool { return slices.Contains(values, value) }

func join[S ~[]T, T ~string](values S, separator string) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = string(value)
	}
	return strings.Join(texts, separator)
}

func capital(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if size == 0 {
		return ""
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// sentence makes one of an error's text. A first word that is a name or a setting keeps its case.
func sentence(text string) string {
	if first, _, _ := strings.Cut(text, " "); !strings.ContainsAny(first, "._0123456789") {
		text = capital(text)
	}
	if text == "" || strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}

// percent never rounds up to certainty.
func percent(share float64) string {
	if share < 1 {
		share = min(share, 0.99)
	}
	return fmt.Sprintf("%.0f%%", math.Round(100*share))
}

func age(since time.Time) string {
	switch d := time.Since(since); {
	case d < time.Minute:
		return "under a minute"
	case d < 2*time.Hour:
		return english.Plural(int(d.Minutes()), "minute", "")
	case d < 48*time.Hour:
		return english.Plural(int(d.Hours()), "hour", "")
	default:
		return english.Plural(int(d.Hours()/24), "day", "")
	}
}

// lines returns the lines that are not blank, or nil.
func lines(text string) (all []string) {
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			all = append(all, line)
		}
	}
	return all
}
