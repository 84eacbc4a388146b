package worker

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"dentinel/conf"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/llm"
)

// analyseWith runs a shell script as the child, whose folder is "$2".
func analyseWith(t *testing.T, script string, request analyze.Request) (folder string, ending Ending, err error) {
	t.Helper()
	program, folder := filepath.Join(t.TempDir(), "child"), t.TempDir()
	if err := os.WriteFile(program, []byte("#!/bin/sh\n[ \"$2\" = --check ] && exit\n"+script), 0o700); err != nil {
		t.Fatal(err)
	}
	w := Worker{Program: program, Settings: conf.Analysis{Timeout: time.Minute, Memory: 1 << 30}}
	ending, err = w.Analyse(t.Context(), folder, request, slog.New(slog.DiscardHandler))
	return folder, ending, err
}

func TestOnlyItsExitStatusSaysThatAChildHadNoRoom(t *testing.T) {
	_, ending, err := analyseWith(t, fmt.Sprint("exit ", analyze.ExitDiskFull), analyze.Request{})
	if err == nil || !strings.Contains(err.Error(), "no room") || ending.Failure != "" {
		t.Errorf("a full disk gives %+v, %v", ending, err)
	}
	_, ending, err = analyseWith(t, "echo dentinel: no space left on device >&2; exit 1", analyze.Request{})
	if err != nil || ending.Failure == "" {
		t.Errorf("a crash gives %+v, %v", ending, err)
	}
}

func TestTheChildGetsTheRequestsKeyAndNoFileHoldsIt(t *testing.T) {
	t.Setenv(llm.KeyVariable, "meant for another server")
	for _, key := range []string{"s3cret", ""} {
		request := analyze.Request{Rewriter: llm.Config{URL: "http://127.0.0.1:8081", APIKey: key}}
		folder, _, _ := analyseWith(t, `printf %s "$`+llm.KeyVariable+`" >"$2/key"`, request)
		if got, err := os.ReadFile(filepath.Join(folder, "key")); err != nil || string(got) != key {
			t.Errorf("the child got %q (%v), want %q", got, err, key)
		}
		if text, err := os.ReadFile(filepath.Join(folder, analyze.RequestFile)); err != nil ||
			strings.Contains(string(text), "s3cret") {
			t.Errorf("%v: %s", err, text)
		}
	}
}
