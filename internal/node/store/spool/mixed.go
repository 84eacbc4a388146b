package spool

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"

	"dentinel/internal/volume"
)

// Stray finds a slice that belongs in a scan's stack, but came under another patient and so went into another scan.
// Two whole scans whose sender has reused the UIDs have none, since they have slices in the same places.
func (s *Spool) Stray(ctx context.Context, c Contents) (stray []Instance, err error) {
	if len(c.Instances) == 0 {
		return nil, nil
	}
	known, err := s.known(ctx, c.Instances[0].UIDs)
	if err != nil {
		return nil, err
	}
	ours := func(other Instance) bool {
		return slices.ContainsFunc(c.Instances, func(own Instance) bool {
			return own.UID == other.UID || volume.SameSlice(own.place, other.place, false)
		})
	}
	for _, other := range known {
		if other.ID == c.ID {
			continue
		}
		var theirs Contents
		info, err := os.Stat(s.dir.Path(File(other.ID)))
		if err == nil {
			theirs, err = Read(s.dir, other.ID, info.Size())
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // Retention may have removed it.
			return nil, err
		} else if len(theirs.Instances) > 0 && !slices.ContainsFunc(theirs.Instances, ours) {
			return theirs.Instances[:1], nil
		}
	}
	return nil, nil
}
