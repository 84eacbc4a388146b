package llm_test

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"dentinel/internal/results/llm"
	"dentinel/pipeline/evidence"
	"dentinel/pipeline/report"
)

type question struct {
	Model       string
	Messages    []struct{ Role, Content string }
	Temperature *float64
	Stream      bool
	MaxTokens   int    `json:"max_tokens"`
	Effort      string `json:"reasoning_effort"`
}

// scripted stands in for a model whose replies a test must choose.
func scripted(
	t *testing.T, timeout time.Duration, answer func(w http.ResponseWriter, r *http.Request, q question),
) *llm.Client {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var q question
		body, _ := io.ReadAll(r.Body)
		if err := json.Unmarshal(body, &q); err != nil || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("%s got %s", r.URL, body)
		}
		answer(w, r, q)
	}))
	t.Cleanup(server.Close)
	client, err := llm.New(llm.Config{URL: server.URL, Model: "small", APIKey: "key", Timeout: timeout})
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func reply(w http.ResponseWriter, text, finish string) {
	_ = json.NewEncoder(w).Encode(map[string]any{
		"choices": []any{map[string]any{"message": map[string]string{"content": text}, "finish_reason": finish}},
	})
}

func record() evidence.Record {
	r := evidence.Record{
		Model: evidence.Model{Name: "site-model"}, Teeth: map[evidence.FDI]evidence.Tooth{},
		Findings: []evidence.Finding{
			{ID: "f1", Label: evidence.Caries, Tooth: 16, At: &evidence.Point{1, 2, 3}},
			{ID: "f2", Label: evidence.Crown, Tooth: 36},
		},
	}
	for _, position := range evidence.Positions() {
		r.Teeth[position] = evidence.Tooth{State: evidence.Present}
	}
	return r
}

func TestRewriteSendsTheDraftAloneAndGuardsEachSection(t *testing.T) {
	const fluent = "All upper teeth are present, with caries in tooth 16."
	drafts := llm.Rewritable(record())
	client := scripted(t, 0, func(w http.ResponseWriter, r *http.Request, q question) {
		user := q.Messages[len(q.Messages)-1].Content
		if len(q.Messages) != 2 || q.Messages[0].Content != llm.RewritePrompt || q.Temperature == nil ||
			*q.Temperature != 0 || q.Stream ||
			q.Model != "small" || r.Header.Get("Authorization") != "Bearer key" || strings.Contains(user, "site-model") ||
			!slices.ContainsFunc(drafts, func(s report.Section) bool { return s.Text() == user }) {
			t.Errorf("was sent %+v", q)
		}
		switch title, rest, _ := strings.Cut(user, ":"); title {
		case report.Maxilla:
			reply(w, "<think>Hm.</think>\n"+fluent, "stop")
		case report.Mandible:
			reply(w, "All lower teeth are present, with a crown on tooth 46.", "stop")
		case report.Impression:
			reply(w, rest, "length")
		default:
			http.Error(w, user, http.StatusInternalServerError)
		}
	})
	rewriting := client.Rewrite(t.Context(), record())
	var verdicts []report.Verdict
	for i, attempt := range rewriting.Sections {
		if verdicts = append(verdicts, attempt.Verdict); attempt.Draft != drafts[i].Text() ||
			(attempt.Problems == nil) != (i == 0) {
			t.Errorf("kept %+v", attempt)
		}
	}
	if !slices.Equal(verdicts, []report.Verdict{report.Accepted, report.Rejected, report.Failed, report.Failed}) {
		t.Errorf("got %v", verdicts)
	}
	want := strings.Replace(report.Render(record()).Text(), drafts[0].Text(), "Maxilla:\n"+fluent+"\n", 1)
	if got := rewriting.Report(record()).Text(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestRewriteFallsBackToTheDraft(t *testing.T) {
	var strayed atomic.Bool
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { strayed.Store(true) }))
	defer elsewhere.Close()
	for cause, answer := range map[string]func(http.ResponseWriter, *http.Request, question){
		"did not finish within": func(_ http.ResponseWriter, r *http.Request, _ question) { <-r.Context().Done() },
		"cannot be reached":     func(http.ResponseWriter, *http.Request, question) { panic(http.ErrAbortHandler) },
		"as a chat API does": func(w http.ResponseWriter, _ *http.Request, _ question) {
			_, _ = io.WriteString(w, "<html>")
		},
		"longer than 1 MiB": func(w http.ResponseWriter, _ *http.Request, _ question) {
			reply(w, strings.Repeat("a", 1<<20), "stop")
		},
		"redirects are not followed": func(w http.ResponseWriter, r *http.Request, _ question) {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		},
		"cut off": func(w http.ResponseWriter, _ *http.Request, _ question) {
			w.Header().Set("Content-Length", "999")
			_, _ = io.WriteString(w, `{"choices": [`)
		},
	} {
		timeout := map[string]time.Duration{"did not finish within": 50 * time.Millisecond}[cause]
		rewriting := scripted(t, timeout, answer).Rewrite(t.Context(), record())
		for _, attempt := range rewriting.Sections {
			if attempt.Verdict != report.Failed || !strings.Contains(attempt.Problems[0], cause) {
				t.Errorf("%s: got %+v", cause, attempt)
			}
		}
		if len(rewriting.Sections) != 4 || rewriting.Report(record()).Text() != report.Render(record()).Text() {
			t.Errorf("%s: the report is not the draft", cause)
		}
	}
	if strayed.Load() {
		t.Error("followed a redirect")
	}
}

func TestAModelThatReasonsStillRewrites(t *testing.T) {
	for name, cut := range map[string]map[string]string{
		"apart":             {"content": "", "reasoning_content": "Let me see"},
		"apart, and begun":  {"content": "All", "reasoning": "Let me see."},
		"hidden":            {},
		"inline":            {"content": "<think>Let me see"},
		"inline, and begun": {"content": "Let me see.</think>All"},
	} {
		for _, isStrict := range []bool{false, true} {
			var wasted atomic.Int32
			client := scripted(t, 0, func(w http.ResponseWriter, _ *http.Request, q question) {
				switch _, draft, _ := strings.Cut(q.Messages[1].Content, ":"); {
				case q.MaxTokens > 0:
					wasted.Add(1)
					_ = json.NewEncoder(w).Encode(map[string]any{
						"choices": []any{map[string]any{"message": cut, "finish_reason": "length"}},
					})
				case isStrict && q.Effort != "":
					w.WriteHeader(http.StatusBadRequest)
				default:
					reply(w, draft, "stop")
				}
			})
			for _, attempt := range client.Rewrite(t.Context(), record()).Sections {
				if attempt.Verdict != report.Accepted || wasted.Load() != 1 {
					t.Errorf("%s, after %d replies that were cut off: %+v", name, wasted.Load(), attempt)
				}
			}
		}
	}
}

func TestAServerWithASmallContextAnswers(t *testing.T) {
	var refusals atomic.Int32
	client := scripted(t, 0, func(w http.ResponseWriter, _ *http.Request, q question) {
		if q.MaxTokens+len(q.Messages[0].Content)/4 > 4096 {
			refusals.Add(1)
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		reply(w, `{"items": []}`, "stop")
	})
	if _, err := llm.Extract(t.Context(), client, client, "No caries."); err != nil || refusals.Load() > 0 {
		t.Errorf("extraction gives %v, after %d refusals", err, refusals.Load())
	}
	if _, err := client.Chat(t.Context(), "", "Say OK."); err != nil {
		t.Error(err)
	}
}

func TestConfigCheck(t *testing.T) {
	for _, bad := range []llm.Config{
		{}, {URL: "127.0.0.1:8081"}, {URL: "ftp://127.0.0.1"}, {URL: "http://name:secret@127.0.0.1"},
		{URL: "http://127.0.0.1", Timeout: -1}, {URL: "http://127.0.0.1", APIKey: "secret\n"},
	} {
		if err := bad.Check(); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%+v: %v", bad, err)
		}
	}
}

func TestExtractKeepsWhatTheReviewAndTheTextSupport(t *testing.T) {
	const text = "Missing: 3.6 and\n3.8. Tooth 38 is impacted. Septum deviated."
	item := func(span, label, tooth string) string {
		return `{"span": "` + span + `", "label": "` + label + `", "tooth": ` + tooth +
			`, "side": "", "polarity": "positive"}`
	}
	extractor := scripted(t, 0, func(w http.ResponseWriter, _ *http.Request, _ question) {
		reply(w, "```json\n{\"items\": ["+item("Missing: 3.6", "implant", "36")+"]}\n```", "stop")
	})
	reviewer := scripted(t, 0, func(w http.ResponseWriter, _ *http.Request, q question) {
		if user := q.Messages[1].Content; !strings.Contains(user, text) || !strings.Contains(user, `"implant"`) {
			t.Errorf("the reviewer got %s", user)
		}
		reply(w, `{"items": [`+strings.Join([]string{
			item("Missing: 3.6 and 3.8", "missing", "36"), item("Missing: 3.6 and 3.8", "missing", "38"),
			item("Tooth 38 is impacted", "impacted_or_disodontiasis", "38"),
			item("Missing: 3.6", "missing", "46"), item("Caries on 11", "caries", "11"),
			item("Septum deviated", "deviation", "0"),
		}, ",")+"]}", "stop")
	})
	r, err := llm.Extract(t.Context(), extractor, reviewer, text)
	if err != nil {
		t.Fatal(err)
	}
	if len(r.Findings) != 2 || r.Findings[0].Span != "Missing: 3.6 and\n3.8" || r.Teeth[36].State != evidence.Absent ||
		r.Teeth[38].State != evidence.Present ||
		len(r.Removed) != 4 || !slices.Equal(r.Unparsed, []string{"Septum deviated"}) {
		t.Errorf("got %+v, removed %+v, unparsed %q", r.Findings, r.Removed, r.Unparsed)
	}

	chatty := scripted(t, 0, func(w http.ResponseWriter, _ *http.Request, _ question) { reply(w, "Certainly!", "stop") })
	if _, err := llm.Extract(t.Context(), chatty, chatty, text); err == nil {
		t.Error("took prose for a list")
	}
}

func TestReadText(t *testing.T) {
	for saved, want := range map[string]string{
		"42°": "42°", "\xef\xbb\xbf42°": "42°", "42\xb0": "42°", "\xff\xfe4\x002\x00\xb0\x00": "42°",
		"%PDF-1.7": "", "a\x00b": "", "\x1b[31mcaries": "", strings.Repeat("a", llm.MaxTextBytes+1): "",
	} {
		path := filepath.Join(t.TempDir(), "report.txt")
		if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := llm.ReadText(path); got != want || errors.Is(err, llm.ErrNotText) != (want == "") {
			t.Errorf("%.20q gives %.20q, %v", saved, got, err)
		}
	}
}
