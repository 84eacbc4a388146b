// Package must ends a test at an error in a step that is not what the test is about.
package must

import "testing"

// Succeed fails a test at once if err is not nil.
func Succeed(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Do panics if err is not nil. Unlike Succeed, it works in any goroutine and in a test's child process.
func Do(err error) {
	if err != nil {
		panic(err)
	}
}

// Get returns value, or panics if err is not nil.
func Get[T any](value T, err error) T {
	Do(err)
	return value
}
