package review

import (
	"context"
	"os"

	"dentinel/internal/node/admin"
	"dentinel/internal/results/analyze"
	"dentinel/internal/results/export"
	"dentinel/internal/results/picture"
)

// ExportAnatomy makes analyze.MeshesZip, with the meshes in a folder, or else export.LabelsFile. It applies the
// corrections that the revision was signed with, and no later edit. The caller must close the file.
func (s *Service) ExportAnatomy(ctx context.Context, id, name, folder string) (*os.File, error) {
	r, err := s.load(ctx, id)
	if err != nil {
		return nil, err
	}
	stored := analyze.Stored{Status: export.Draft, Folder: folder}
	if stored.From, err = s.node.Scans.Folder(ctx, r.job.ID, analyze.ViewFile); err != nil {
		return nil, err
	}
	if r.signed.Signed != nil {
		stored.Status, stored.Relabeling = export.Signed, replay(r.machine, r.signed.Steps).relabeling()
	}
	if r.job.State == admin.Retracted {
		stored.Status = picture.RetractedMark
	}
	request := analyze.Request{Stored: &stored, Export: []string{export.NIfTI}}
	if name == analyze.MeshesZip {
		request.Export = []string{export.STL}
	}
	return s.node.Node.Jobs.Export(ctx, request, name, s.node.Node.Work.Draw)
}
