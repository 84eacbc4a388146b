package worker

import (
	"fmt"
	"time"

	"dentinel/internal/analysis/model"
	"dentinel/internal/results/analyze"
	"dentinel/internal/version"
)

// A node and a worker elsewhere deal with each other in four steps:
//
//  1. The node offers a run in the pool of its Kind, as "NODE.RUN", and one worker fetches the offer.
//  2. The worker calls the node with a Claim. If that is the first, the node puts the scan into a bucket.
//  3. The worker repeats the Claim while it works. If the node says no, or says nothing for a lease, it stops.
//  4. It puts the results into the bucket, and sends a last Claim. The node commits them and deletes the bucket.
//
// Nothing of this outlasts either process: a job whose run is lost gets another.
const protocol = 1

// The objects in a run's bucket.
const (
	ScanObject    = "scan"
	ResultsObject = "results"
)

// AnnounceEvery is how often a worker says that it is there.
const AnnounceEvery = 2 * time.Second

// Kind is what a node and its workers must share, so that a report does not depend on which of them made it.
type Kind struct {
	Release string `json:"release"`
	Model   string `json:"model"`
	Digest  string `json:"digest"` // of the model
	Formats string `json:"formats"`
}

// KindOf describes this program with a bundle.
func KindOf(bundle string) (Kind, error) {
	m, err := model.Identify(bundle)
	return Kind{version.String(), m.Name + " " + m.Version, m.SHA256, fmt.Sprint(protocol, ".", analyze.Version)}, err
}

// Pool names the lane in which workers of this kind find their work.
func (k Kind) Pool() string { return k.Formats + " " + k.Digest + " " + k.Release }

func (k Kind) String() string {
	return fmt.Sprintf("release %s with model %s (%.12s)", k.Release, k.Model, k.Digest)
}

// Announcement is what a worker says of itself. Later releases must keep its form, so that a node can name a worker of
// another kind.
type Announcement struct {
	Name  string `json:"name"` // differs for each process
	Kind  Kind   `json:"kind"`
	Slots int    `json:"slots"` // 0 once it is stopping
	Busy  int    `json:"busy"`
}

// Stage is how far a worker has come with a run.
type Stage string

// The stages. The last two end the run.
const (
	Transferring Stage = "transferring"
	Analysing    Stage = "analysing"
	Ended        Stage = "ended"
	Abandoned    Stage = "abandoned" // through no fault of the scan
)

// Claim asks a node whether a run is, or may become, this worker's.
type Claim struct {
	Run    string `json:"run"`
	Worker string `json:"worker"`
	Slot   string `json:"slot"` // tells two claims of one worker apart
	Stage  Stage  `json:"stage"`
	Ending Ending `json:"ending"`
}
