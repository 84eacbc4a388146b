package admin

import (
	"context"
	"fmt"
	"slices"

	"dentinel/internal/node/lifecycle"
	"dentinel/internal/node/store/audit"
	"dentinel/internal/node/store/index"
)

var (
	eventTexts = map[State]string{
		Held: "Held for an administrator", Queued: "Queued for analysis", Analysed: "Analysed", Refused: "Refused",
		Failed: "The analysis failed", Skipped: "Skipped", lifecycle.Superseded: "Dropped for a later job",
		Retracted: "Retracted",
	}
	// These formats take what is sent, and the destination.
	deliveryTexts = map[string]string{
		"waiting": "Holding back the %s from %s until a person decides", "owed": "Sending the %s to %s",
		"delivered": "Delivered the %s to %s", "excluded": "Not sending the %s to %s, as the settings now exclude that",
		"retrieved": "Handed the %s to %s, which asked", "cancelled": "Cancelled sending the %s to %s",
	}
	// These formats take the actor. Other actions appear only in the audit log.
	actionTexts = map[string]string{
		"store": "Received from %s", string(Complete): "Taken as complete by %s", string(Release): "Released by %s",
		string(Retry):     "Retry asked for by %s",
		string(Reanalyze): "New analysis asked for by %s", string(Resend): "Resend asked for by %s",
		string(Retract): "Retraction made by %s", string(ConfirmIdentity): "Identity confirmed by %s",
		string(CorrectIdentity): "Identity corrected by %s", string(SkipMessage): "A message to a RIS skipped by %s",
		audit.UpdatePatient: "New patient details received from the %s",
	}
)

// addTimeline merges what jobs, deliveries and the audit log say. It must run after addHistory.
func (s *Scans) addTimeline(ctx context.Context, d *Detail, _ *lifecycle.Job) error {
	entries, err := s.node.Index.SeriesActions(ctx, d.Scan)
	if err != nil {
		return err
	}
	d.Timeline = []Event{}
	for _, e := range entries {
		if text, ok := actionTexts[e.Action]; ok {
			d.Timeline = append(d.Timeline, Event{Time: e.Time.Time, Job: e.Job, Text: fmt.Sprintf(text, e.Actor)})
		}
	}
	events, err := s.node.Index.Events(ctx, d.Scan)
	if err != nil {
		return err
	}
	for i, e := range events {
		// One retraction covers every revision.
		if again := i > 0 && e.State == Retracted && events[i-1].State == e.State &&
			events[i-1].Time.Equal(e.Time.Time); !again {
			d.Timeline = append(d.Timeline, jobEvent(e, d.Jobs))
		}
	}
	earlier, err := s.node.Index.EarlierDeliveries(ctx, d.Scan)
	if err != nil {
		return err
	}
	for _, c := range slices.Concat(convert(earlier, showDelivery), d.Deliveries) {
		event := Event{Time: c.Since, Job: c.Job, Text: fmt.Sprintf(deliveryTexts[c.State], c.What, c.Destination)}
		if stuck(c) {
			event.Reason, event.Trouble = c.Reason, true
		}
		d.Timeline = append(d.Timeline, event)
	}
	if p, ok := s.progress(d.Scan); ok {
		d.Timeline = append(d.Timeline, Event{
			Time: p.Last, Text: fmt.Sprintf("%d instances so far from %s", p.Instances, p.Sender),
			Reason: s.node.Work.Doubt(p.ID),
		})
	}
	slices.SortStableFunc(d.Timeline, func(a, b Event) int { return a.Time.Compare(b.Time) })
	return nil
}

func jobEvent(e index.Event, jobs []Job) Event {
	event := Event{
		e.Time.Time, e.JobID, eventTexts[e.State], e.Reason,
		slices.Contains([]State{Held, Refused, Failed}, e.State),
	}
	var job Job
	if i := slices.IndexFunc(jobs, func(j Job) bool { return j.ID == e.JobID }); i >= 0 {
		job = jobs[i]
	}
	switch {
	case e.State == Queued && e.Reason != "":
		event.Text, event.Trouble = "Queued for another try", true
	case e.State == Analysed && job.Reissues != "":
		event.Text = "Reissued the report of job " + job.Reissues + " under this identity"
	case e.State == Analysed && job.SignedBy != "":
		event.Text = "Signed by " + job.SignedBy
	}
	return event
}
