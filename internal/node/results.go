package node

import (
	"context"
	"io"
	"slices"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/query"
)

// results is a query.Source of the results that stem from the modalities that a peer serves.
type results struct {
	node *Node
	as   []conf.Destination // the peer's entries
}

func (r results) sees(sender string) bool {
	return slices.ContainsFunc(r.as, func(d conf.Destination) bool { return d.Serves(sender) })
}

// moveTo refuses a destination that does not serve every modality that the peer sees.
func (r results) moveTo(title string) (dimse.Remote, bool) {
	s := r.node.settings
	i := slices.IndexFunc(s.Destinations, func(d conf.Destination) bool { return string(d.AETitle) == title && d.Address != "" })
	if i < 0 {
		return dimse.Remote{}, false
	}
	target := s.Destinations[i]
	for _, d := range r.as {
		if target.Modalities != nil && d.Modalities == nil || slices.ContainsFunc(d.Modalities, func(sender string) bool { return !target.Serves(sender) }) {
			return dimse.Remote{}, false
		}
	}
	return r.node.remotes[title], true
}

func (r results) Studies(ctx context.Context, uids []string, visit func([]query.Object) error) (err error) {
	if uids == nil {
		if uids, err = r.node.index.Studies(ctx); err != nil {
			return err
		}
	}
	for _, uid := range uids {
		all, err := r.node.index.StudyResults(ctx, uid)
		if err != nil {
			return err
		}
		var study []query.Object
		for _, o := range all {
			if r.sees(o.Sender) {
				study = append(study, query.Object{Attributes: o.Attributes, Open: func() (io.ReadCloser, error) {
					if err := r.node.dir.Verify(o.Extent); err != nil {
						return nil, err
					}
					return r.node.dir.Open(o.Extent)
				}})
			}
		}
		if study == nil {
			continue
		}
		if err := visit(study); err != nil {
			return err
		}
	}
	return nil
}
