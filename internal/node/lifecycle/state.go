// Package lifecycle holds the rules of a scan's life, and does no I/O.
//
// [Facts] are the scans, jobs and objects of a study. Whatever happens to them is a method that changes the facts:
// [Facts.Settle] for a series that has arrived, and the methods of [Case] for an analysis or a person's action.
// [Facts.Reconcile] then works out what follows, above all what each destination is due. The index loads the facts and
// stores the difference in one transaction.
package lifecycle

import (
	"errors"
	"fmt"
	"slices"
)

// State is how far a job has come.
type State string

// The states that a job can have.
const (
	Held       State = "held" // until an administrator decides
	Queued     State = "queued"
	Analysed   State = "analysed"
	Refused    State = "refused" // the scan is at fault
	Failed     State = "failed"  // the analysis is at fault
	Skipped    State = "skipped" // no dental scan, or a lesser reconstruction
	Superseded State = "superseded"
	Retracted  State = "retracted"
)

type event string

const (
	release   event = "release"   // an administrator vouches for a held scan
	finish    event = "finish"    // the analysis has ended, or is not needed
	supersede event = "supersede" // the scan has changed, or has been given another scan's report
	retract   event = "retract"   // a person, a rejection note or a corrected identity withdraws the job
)

// transitions lists every change of a job's state. A job starts as Held, Queued or Skipped. One that a signature or a
// corrected identity makes starts as Analysed.
var transitions = map[State]map[event][]State{
	Held:       {release: {Queued}, supersede: {Superseded}, retract: {Retracted}},
	Queued:     {finish: {Analysed, Refused, Failed, Skipped}, supersede: {Superseded}, retract: {Retracted}},
	Analysed:   {retract: {Retracted}},
	Refused:    {retract: {Retracted}},
	Failed:     {retract: {Retracted}},
	Skipped:    {retract: {Retracted}},
	Superseded: {retract: {Retracted}},
	Retracted:  {},
}

func (s State) allows(e event) bool { return transitions[s][e] != nil }

// move is the only place where a job's state changes. Its callers have asked allows, so a panic here is a bug.
func (f *Facts) move(j *Job, e event, to State, reason string) {
	if !slices.Contains(transitions[j.State][e], to) {
		panic(fmt.Sprintf("no %s takes a job from %s to %s", e, j.State, to))
	}
	if j.State, j.Reason = to, reason; !j.Unfinished() && j.Finished.IsZero() {
		j.Finished = f.Now
	}
}

// DeliveryState is how far an object has come on its way to one destination.
type DeliveryState string

// The states of a delivery. Reconcile moves it freely among the first three, and from there to Cancelled.
const (
	Owed      DeliveryState = "owed"
	Waiting   DeliveryState = "waiting"  // for a signature, or for the release of its scan
	Excluded  DeliveryState = "excluded" // by the settings, for as long as they stay so
	Taken     DeliveryState = "delivered"
	Retrieved DeliveryState = "retrieved" // the destination asked for it
	Cancelled DeliveryState = "cancelled"
)

func (s DeliveryState) open() bool { return s == Owed || s == Waiting || s == Excluded }

// ErrRefusal matches every Refusal, for errors.Is.
var ErrRefusal = errors.New("the scan's state does not allow that")

// Refusal says why something cannot be done to a scan now, and what can be done instead.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// Is reports whether target is ErrRefusal.
func (Refusal) Is(target error) bool { return target == ErrRefusal }
