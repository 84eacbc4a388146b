// Package version names this release of the program.
package version

import (
	"cmp"
	"runtime/debug"
)

// release is set by the Makefile.
var release string

// String is the version of the package, or for a plain "go build" what Go knows of the checkout.
func String() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return cmp.Or(release, info.Main.Version, "(devel)")
	}
	return cmp.Or(release, "(devel)")
}
