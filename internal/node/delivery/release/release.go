// Package release holds the one set of rules for what may leave the node, by push or by query, and for whom.
package release

import (
	"errors"
	"slices"

	"dentinel/conf"
	"dentinel/internal/node/store/index"
	"dentinel/sr"
)

var (
	errUnwanted = errors.New("the destination's send or modalities no longer include it")
	errShadow   = errors.New("its modality is in shadow mode")
	errWithheld = errors.New("a signed report stands")
)

// Judge says whether an object is sent to a destination: now, later when a person has decided, or for some reason not
// at all.
func Judge(s *conf.Settings, d conf.Destination, o index.Standing) (later bool, never error) {
	if o.Kind == string(sr.Rejected) {
		return false, nil // It names only what the destination has.
	}
	// "Not analysed" goes wherever a result of any kind would have gone, so that silence never reads as normal.
	notice := o.Kind != conf.Source && o.State != index.Analysed
	takesResults := slices.ContainsFunc(d.Send, func(kind string) bool { return kind != conf.Source })
	if !slices.Contains(d.Send, o.Kind) && (!notice || !takesResults) {
		return false, errUnwanted
	}
	return permit(s, d, o)
}

// Visible reports whether a destination may find and retrieve a result, of whatever kind.
func Visible(s *conf.Settings, d conf.Destination, o index.Standing) bool {
	later, never := permit(s, d, o)
	return !later && never == nil
}

func permit(s *conf.Settings, d conf.Destination, o index.Standing) (later bool, never error) {
	switch {
	case !d.Serves(o.Sender):
		return false, errUnwanted
	case o.Shadow || s.Shadowed(o.Sender):
		return false, errShadow
	case o.Withheld:
		return false, errWithheld
	}
	return o.State == index.Held || o.State == index.Retracted || d.Release == conf.AfterReview && !o.Signed, nil
}

// Route names the destinations of a new object. No instance goes back to the peer that it came from.
func Route(s *conf.Settings, o index.Standing) index.Routed {
	routed := index.Routed{Object: o.Object}
	for _, d := range s.Destinations {
		switch later, never := Judge(s, d, o); {
		case never != nil, o.Kind == conf.Source && string(d.AETitle) == o.Sender:
		case !later, o.Kind == conf.Source: // The sender judges an instance again, with facts that only the index has.
			routed.To = append(routed.To, d.Name)
		case o.State == index.Analysed:
			routed.Later = append(routed.Later, d.Name)
		}
	}
	return routed
}
