package index

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRebuildLeavesNoCopyOfADeletedRow(t *testing.T) {
	dir := t.TempDir()
	x, err := Open(t.Context(), filepath.Join(dir, "index.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = x.Close() }()
	// Rows that grow move between pages, as jobs do.
	const rows = 600
	random, script := rand.New(rand.NewPCG(1, 1)), []string{
		`BEGIN; CREATE TABLE t (n INTEGER PRIMARY KEY, name TEXT, padding BLOB)`,
	}
	for n := range rows {
		script = append(script,
			fmt.Sprintf(`INSERT INTO t VALUES (%d, '%s', zeroblob(200))`, n, []string{"Erased", "Kept"}[n%2]))
		for range 2 {
			script = append(script,
				fmt.Sprintf(`UPDATE t SET padding = zeroblob(%d) WHERE n = %d`, 100+random.IntN(600), n-random.IntN(10)))
		}
	}
	for _, n := range random.Perm(rows / 2) {
		script = append(script, fmt.Sprint(`DELETE FROM t WHERE n = `, 2*n))
	}
	count := func(name string, err error) (found int) {
		t.Helper()
		paths, _ := filepath.Glob(filepath.Join(dir, "*"))
		for _, path := range paths {
			data, _ := os.ReadFile(path)
			found += bytes.Count(data, []byte(name))
		}
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	count("", x.exec(t.Context(), strings.Join(script, ";")+"; COMMIT"))
	if count("Erased", x.Scrub(t.Context())) == 0 {
		t.Fatal("deleting left no copy, so this test shows nothing")
	}
	if erased, kept := count("Erased", x.Rebuild(t.Context(), dir)), count("Kept", nil); erased != 0 || kept < rows/2 {
		t.Errorf("the file holds %d erased names, and %d kept ones", erased, kept)
	}
}
