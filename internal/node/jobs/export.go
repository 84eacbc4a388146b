package jobs

import (
	"context"
	"os"
	"path/filepath"

	"dentinel/internal/node/store/datadir"
	"dentinel/internal/results/analyze"
)

// Export has a child process answer a request, one at a time, and opens a file that it wrote. The file has no name by
// then, so it is in no backup and cannot outlast the node.
func (s *Jobs) Export(
	ctx context.Context, request analyze.Request, name string,
	child func(context.Context, string, analyze.Request) (analyze.Outcome, error),
) (*os.File, error) {
	s.exporting.Lock()
	defer s.exporting.Unlock()
	s.drawing.RLock()
	defer s.drawing.RUnlock()
	const mostBytes = 64 << 20
	if err := s.Dir.Room(mostBytes); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp(s.Dir.Path(datadir.Work), "export-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	if _, err := child(ctx, folder, request); err != nil {
		return nil, err
	}
	return os.Open(filepath.Join(folder, name))
}
