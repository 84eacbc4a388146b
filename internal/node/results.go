package node

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"

	"dentinel/conf"
	"dentinel/dimse"
	"dentinel/internal/dicom/query"
	"dentinel/internal/node/delivery"
	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/peers"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/datadir"
	"dentinel/internal/node/store/index"
)

// results answers one association's queries with what may be released to its peer at the time of each.
type results struct {
	node   *Node
	peer   dimse.Peer
	as     []string // the names of the peer's entries among the destinations
	moveTo string   // the destination of the C-MOVE in hand
}

func (r *results) handler() query.Handler { return query.Handler{AETitle: r.peer.CalledAE, Source: r} }

// Find answers a C-FIND. The audit log records the query, but not its keys, which may name a patient.
func (r *results) Find(ctx context.Context, q dimse.Query, match func(dimse.Status, []byte) error) error {
	r.node.audit.Note(ctx, index.Entry{Actor: r.peer.CallingAE, Address: peers.Host(r.peer), Action: audit.Query})
	return r.handler().Find(ctx, q, match)
}

// Destination resolves the target of a C-MOVE. It refuses a target that may not get results of every modality that the
// caller sees.
func (r *results) Destination(title string) (dimse.Remote, bool) {
	s := r.node.Settings()
	i := slices.IndexFunc(s.Destinations, func(d conf.Destination) bool {
		return string(d.AETitle) == title && d.Address != ""
	})
	if i < 0 {
		return dimse.Remote{}, false
	}
	target := s.Destinations[i]
	for _, name := range r.as {
		d, _ := peers.Destination(s, name)
		if target.Modalities != nil && d.Modalities == nil || slices.ContainsFunc(d.Modalities, func(sender string) bool {
			return !target.Serves(sender)
		}) {
			return dimse.Remote{}, false
		}
	}
	remote, err := delivery.Remote(s, target.AETitle, target.Address, target.TLS)
	if err != nil {
		r.node.log.Error("cannot call a destination", "destination", target.Name, "error", err)
		return remote, false
	}
	r.moveTo = target.Name
	return remote, true
}

// Retrieve records who gets what before it goes, so that a retraction knows of the copies.
func (r *results) Retrieve(ctx context.Context, q dimse.Query) ([]dimse.Instance, error) {
	defer func() { r.moveTo = "" }()
	instances, err := r.handler().Retrieve(ctx, q)
	if err != nil {
		return nil, err
	}
	uids := make([]string, len(instances))
	for i, instance := range instances {
		uids[i] = instance.InstanceUID
	}
	receiver := cmp.Or(r.moveTo, r.as[0])
	jobs, err := r.node.index.Retrieved(ctx, receiver, uids)
	if err != nil {
		return nil, err
	}
	for _, job := range jobs {
		err = errors.Join(err, r.node.audit.Record(ctx, index.Entry{
			Actor: r.peer.CallingAE, Address: peers.Host(r.peer), Action: audit.Retrieve, Scan: job.ScanID, Job: job.ID,
			Detail: "to " + receiver,
		}))
	}
	return instances, err
}

func (r *results) visible(rules lifecycle.Rules, job *lifecycle.Job) bool {
	to := func(name string) bool { return rules.Visible(name, job) }
	return slices.ContainsFunc(r.as, to) && (r.moveTo == "" || to(r.moveTo))
}

// Studies implements query.Source.
func (r *results) Studies(ctx context.Context, uids []string, visit func([]query.Object) error) (err error) {
	if paused, err := r.node.index.Paused(ctx); err != nil {
		return err
	} else if paused {
		return &dimse.StatusError{Status: dimse.StatusCannotUnderstand, Comment: "Delivery is paused on this node"}
	}
	if uids == nil {
		if uids, err = r.node.index.Studies(ctx); err != nil {
			return err
		}
	}
	rules := lifecycle.Rules{}.With(r.node.Settings())
	for _, uid := range uids {
		all, err := r.node.index.StudyResults(ctx, uid)
		if err != nil {
			return err
		}
		facts, err := r.node.index.Facts(ctx, index.Scope{StudyUID: uid})
		if err != nil {
			return err
		}
		var study []query.Object
		for _, o := range all {
			if job := facts.Job(o.JobID); job != nil && r.visible(rules, job) {
				extent := datadir.Extent(o.Extent)
				study = append(study, query.Object{Attributes: o.Attributes, Open: func() (io.ReadCloser, error) {
					if err := r.node.dir.Verify(extent); err != nil {
						return nil, err
					}
					return r.node.dir.Open(extent)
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
