package lifecycle

import "slices"

// The states that people are shown, beside those of a job.
const (
	Receiving  State = "receiving" // or waiting for the rest
	Analysing  State = "analysing"
	Review     State = "review"     // a destination waits for a signature
	Delivering State = "delivering" // a destination is still owed results
	Delivered  State = "delivered"
	Replaced   State = "replaced" // by a later job
)

// Shown lists the states that Summary.Shown returns, in the order of a scan's life.
var Shown = []State{
	Receiving, Held, Queued, Analysing, Review, Delivering, Delivered, Analysed, Refused, Failed, Skipped, Replaced,
	Retracted,
}

// Summary holds the facts of a job that decide what people are told of it.
type Summary struct {
	State                                                   State
	Running, Replaced, Withheld, Shadow, Incomplete, Signed bool
	// Each of these is set if one of the job's results has a delivery in that state.
	Waiting, Owed, Taken, Cancelled bool
	// These are of its scan: something is owed, something owed has failed, a conflict is open, there is an Offer.
	Owing, Stuck, Conflict, Offer bool
}

// Shown is the job's state, with how far its results have come.
func (s Summary) Shown() State {
	switch {
	case s.State == Queued && s.Running:
		return Analysing
	case s.State == Superseded, s.State != Retracted && s.Replaced:
		return Replaced
	case s.State != Analysed:
		return s.State
	case s.Withheld && !s.Shadow, s.Waiting:
		return Review
	case s.Owed:
		return Delivering
	case s.Taken:
		return Delivered
	}
	return Analysed
}

// Problem is something that needs a person's attention.
type Problem string

// The problems. A job that is held, refused or failed has that state as a problem too.
const (
	InConflict   Problem = "conflict"
	OtherDetails Problem = "other_details"
	Stuck        Problem = "stuck"
	GivenUp      Problem = "given_up"
	Incomplete   Problem = "incomplete"
)

// Problems lists the job's, the gravest first.
func (s Summary) Problems() (problems []Problem) {
	shown := s.Shown()
	reported := s.State == Analysed && shown != Replaced
	for _, p := range []struct {
		Problem
		applies bool
	}{
		{Problem(shown), shown == Held || shown == Refused || shown == Failed},
		{InConflict, s.Conflict && shown != Held && shown != Retracted},
		{OtherDetails, s.Offer && reported},
		{Stuck, s.Stuck},
		{GivenUp, s.Cancelled && reported},
		{Incomplete, s.Incomplete && !s.Signed && reported},
	} {
		if p.applies {
			problems = append(problems, p.Problem)
		}
	}
	return problems
}

// Doubted reports whether a person must decide whose scan it is.
func (s Summary) Doubted() bool {
	return s.State == Held || s.Conflict || slices.Contains(s.Problems(), OtherDetails)
}

// advice is by problem, or by state for a job without one.
var advice = map[string]string{
	string(Held):    "An administrator must release it if it is this patient's, and otherwise retract it.",
	string(Refused): "Fix what the reason names and send the scan again. Until then it has no report.",
	string(Failed):  "Retry it. If it fails again, the node's log gives the cause. Until then it has no report.",
	string(InConflict): "The same images stand under two patients. Correct the identity of the wrong scan or " +
		"retract it, or confirm both.",
	string(OtherDetails): "A copy or an ADT message came with other patient details. An administrator must correct " +
		"the identity, or confirm it.",
	string(Stuck):      "Fix the destination, and then retry. The node also keeps trying by itself.",
	string(GivenUp):    "Its delivery to a destination was given up. Resend it if a destination still needs it.",
	string(Incomplete): "Send the whole scan again, or check that nothing is missing before you sign.",

	string(Receiving): "If no more is coming, send the scan again or have it analysed now.",
	string(Queued):    "It starts when a worker is free. If it stays queued, check that the node is ready.",
	string(Review):    "A reporter must sign it.",
	string(Skipped):   "If this series should have a report, check the reason, and send the whole 3D scan.",
	string(Retracted): "Check by hand that each destination has withdrawn its copies.",
}

// Next says what a person should do about the job, or returns "".
func (s Summary) Next() string {
	if problems := s.Problems(); problems != nil {
		return advice[string(problems[0])]
	}
	return advice[string(s.Shown())]
}
