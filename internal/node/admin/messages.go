package admin

import (
	"context"

	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/index"
)

// A blockage is a message that has failed, and that a study's later messages to its RIS wait behind.
type blockage struct{ ris, uid string }

// blockages lists those among a scan's messages. A RIS that is merely down has failed none.
func (s *Scans) blockages(ctx context.Context, scanID string) (found []blockage, err error) {
	for _, d := range s.node.Registry.Settings().Destinations {
		if d.HL7 == "" {
			continue
		}
		messages, err := s.node.Index.Messages(ctx, d.Name, scanID)
		if err != nil {
			return nil, err
		}
		if len(messages) > 0 && messages[0].ScanID == scanID && messages[0].Failures > 0 {
			found = append(found, blockage{d.Name, messages[0].UID})
		}
	}
	return found, nil
}

// SkipMessage gives up on the scan's message that a RIS does not take, so that the study's later ones can go.
func (s *Scans) SkipMessage(ctx context.Context, by Actor, id string) error {
	job, err := s.find(ctx, id)
	if err != nil {
		return err
	}
	found, err := s.blockages(ctx, job.ScanID)
	if err != nil {
		return err
	} else if found == nil {
		return lifecycle.ErrNoMessage
	}
	defer s.node.Server.Wake()
	return s.act(ctx, by, id, SkipMessage, "to "+found[0].ris, func(index.Listed) error {
		if err := s.node.Jobs.Skip(ctx, job.ID, found[0].ris, found[0].uid); err != nil {
			return err
		}
		return s.node.Index.MakeDue(ctx, "")
	})
}
