package lifecycle

import "strings"

// JoinDirection gives a job's Direction.
func JoinDirection(sliceDirection, axes string) string {
	return strings.TrimSuffix(sliceDirection+"/"+axes, "/")
}

// SplitDirection undoes JoinDirection.
func SplitDirection(direction string) (sliceDirection, axes string) {
	sliceDirection, axes, _ = strings.Cut(direction, "/")
	return sliceDirection, axes
}
