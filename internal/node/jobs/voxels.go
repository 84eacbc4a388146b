package jobs

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"

	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/spool"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/picture"
)

// Voxels has a child process decode the scan of a job. Their file has no name by then, so it is in no backup and cannot
// outlast the node. The error is fs.ErrNotExist if the node no longer has the scan.
func (s *Jobs) Voxels(
	ctx context.Context, jobID string, child func(context.Context, string, analyze.Request) (analyze.Outcome, error),
) (*picture.Voxels, error) {
	s.drawing.RLock()
	defer s.drawing.RUnlock()
	c, err := s.Case(ctx, jobID)
	if err != nil {
		return nil, err
	}
	job := c.Subject()
	contents, err := spool.Read(s.Dir, job.ScanID, job.LogSize)
	if err != nil {
		return nil, err
	} else if len(contents.Instances) == 0 {
		return nil, fs.ErrNotExist
	}
	for _, instance := range contents.Instances {
		if err := s.Dir.Verify(instance.Extent); err != nil {
			return nil, err
		}
	}
	source, err := analyze.ReadSource(s.Dir.Path(datadir.Results, job.ID))
	if err != nil {
		return nil, err
	}
	if err := s.Dir.Room(picture.VoxelBytes(source.Grid)); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(s.Dir.Path(datadir.Work), "voxels-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	request := analyze.Request{Voxels: true, Instances: contents.Sources(s.Dir)}
	request.SliceDirection, request.Axes = lifecycle.SplitDirection(job.Direction)
	if _, err := child(ctx, folder, request); err != nil {
		return nil, err
	}
	return picture.OpenVoxels(filepath.Join(folder, analyze.VoxelsFile))
}
