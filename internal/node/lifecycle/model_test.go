package lifecycle_test

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"dentinel/conf"
	"dentinel/internal/identity"
	. "dentinel/internal/node/lifecycle"
	"dentinel/sr"
)

// The model takes random steps on a system, keeps its own account of what senders, people and destinations have seen,
// and holds the system to invariants_test.go after each step. Both systems run the real rules: one on facts in memory,
// and one through package jobs on a data folder.

var (
	sequences       = flag.Int("sequences", 10_000, "how many the model runs in memory")
	storedSequences = flag.Int("stored-sequences", 12, "how many the model runs on a data folder")
	firstSeed       = flag.Uint64("seed", 1, "of the first sequence")
)

const stepsEach = 40

func TestTheModelInMemory(t *testing.T) {
	t.Parallel()
	seen := runModel(t, *sequences, func() system { return newMemory() })
	// A model that never got this far would prove nothing.
	for _, what := range []string{
		"sign", "correct", "release", "confirm", "reanalyze", "resend", "retract", "delete", "abandon", "a note delivered",
		"a signed report delivered", "a signed report owed to a removed destination", "a conflict open", "a shadow result",
		"a signed report reissued", "a replaced revision rejected", "skip", "a retraction in a RIS", "update: apply",
		"update: ask", "update: wait", "update: drop",
	} {
		if seen[what] < *sequences/200 {
			t.Errorf("%q happened only %d times", what, seen[what])
		}
	}
}

func TestTheModelOnADataFolder(t *testing.T) {
	t.Parallel()
	runModel(t, *storedSequences, func() system { return newStored(t) })
}

func runModel(t *testing.T, count int, start func() system) map[string]int {
	seen := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(count); seed++ {
		m := newModel(start(), seed, seen)
		err := m.run()
		if m.close(); err != nil {
			t.Fatalf("seed %d: %v\n%s", seed, err, m.story())
		}
	}
	t.Logf("%d sequences of %d steps: %v", count, stepsEach, seen)
	return seen
}

// A system is a node without its network. Its actions return nil or a Refusal.
type system interface {
	receive(s sending) (scanID string)
	settle()
	analyse(jobID string, outcome State)
	act(action string, job *Job, right identity.Identity, code sr.Rejection) error
	configure(*conf.Settings)
	abandon(destination string)
	restart()
	// deliver offers each object that a destination is owed to take, which says whether the answer arrives.
	deliver(destination string, take func(*Object) (answered bool))
	// deliverInOrder is deliver for the RIS, which gets nothing after a message whose answer does not arrive.
	deliverInOrder(take func(*Object) (answered bool))
	skip(jobID, uid string) error
	// target names the scan that a job's reports belong to under an identity.
	target(job *Job, right identity.Identity) string
	facts() *Facts
	// patientOf reads the patient's ID in an object.
	patientOf(*Object) string
	close()
}

// A sending is one association.
type sending struct {
	series   int
	who      identity.Identity
	sender   string
	shadow   bool
	slices   int
	brokeOff bool
}

// The first two are reconstructions of one acquisition. The third has the pixels of the first in another study.
var allSeries = []struct {
	study, uid string
	size       int
}{{"1.1", "1.1.1", 17}, {"1.1", "1.1.2", 18}, {"1.2", "1.2.1", 17}}

// sample lists the slices that the model follows, to be quick: the first, and the one that may come late.
func (s sending) sample() []int {
	if last := allSeries[s.series].size - 1; s.slices > last {
		return []int{0, last}
	}
	return []int{0}
}

func instanceUID(series, slice int) string { return fmt.Sprint(allSeries[series].uid, ".", slice) }

var (
	people = []identity.Identity{
		{Name: "Ames^Ann", ID: "A"}, {Name: "Ames^Anne", ID: "A", Accession: "7"}, {Name: "Boe^Bo", ID: "B"},
		{Name: "Coe^Cy", ID: "C"},
	}
	destinations = []string{"pacs", ris}
	kinds        = []string{"text_sr", "pdf"}
)

type model struct {
	system
	account
	random   *rand.Rand
	settings *conf.Settings
	steps    [][]any
	seen     map[string]int
	chart    *chart // nil unless there is a RIS
}

func newModel(s system, seed uint64, seen map[string]int) *model {
	m := &model{system: s, account: newAccount(), random: rand.New(rand.NewPCG(seed, 15)), seen: seen}
	m.settings = &conf.Settings{Modalities: []conf.Modality{{AETitle: "CBCT"}, {AETitle: "ROUTER"}}}
	if seed%2 == 0 {
		m.chart = &chart{shown: map[order]string{}}
	}
	for _, name := range destinations {
		m.saveDestination(name)
	}
	return m
}

func pick[T any](m *model, from ...T) T { return from[m.random.IntN(len(from))] }

func (m *model) oneIn(n int) bool { return m.random.IntN(n) == 0 }

func (m *model) tell(words ...any) { m.steps = append(m.steps, words) }

func (m *model) story() string {
	var lines strings.Builder
	for _, words := range m.steps {
		fmt.Fprintf(&lines, "%+v\n", words)
	}
	return lines.String()
}

func (m *model) run() error {
	for range stepsEach {
		step := pick(m, m.send, m.send, m.work, m.work, m.work, m.decide, m.decide, m.decide, m.decide, m.changePeers,
			m.changePeers, m.push, m.push, m.reboot, pick(m, m.updatePatient, m.updatePatient, m.skipMessage))
		if err := errors.Join(step(), m.check()); err != nil {
			return err
		}
	}
	// In the end each destination comes back and takes everything, and then none may be owed anything.
	for _, name := range destinations {
		m.setDestination(name, &conf.Destination{Name: name, Send: append(slices.Clone(kinds), conf.Source)})
		if err := errors.Join(m.pushTo(name, false), m.check()); err != nil {
			return err
		}
	}
	for _, o := range m.facts().Objects {
		if slices.ContainsFunc(o.Deliveries, func(d Delivery) bool { return d.State == Owed }) {
			return fmt.Errorf("%+v stays owed", o)
		}
	}
	return m.checkChart()
}

func (m *model) send() error {
	s := sending{
		series: pick(m, 0, 0, 0, 1, 2), who: pick(m, people[0], people[0], people[0], people[1], people[2]),
		sender: pick(m, "CBCT", "CBCT", "ROUTER"), brokeOff: m.oneIn(8),
	}
	i := slices.IndexFunc(m.settings.Modalities, func(m conf.Modality) bool { return string(m.AETitle) == s.sender })
	if i < 0 {
		return nil
	}
	s.shadow, s.slices = m.settings.Modalities[i].Shadow, allSeries[s.series].size-pick(m, 0, 0, 0, 1)
	scan := m.receive(s)
	m.tell("receive", s, scan)
	m.acknowledge(scan, s)
	switch m.random.IntN(6) { // Anything may happen in the quiet time.
	case 0:
		_ = m.changePeers()
	case 1:
		_ = m.reboot()
	case 2:
		return m.send()
	}
	return nil
}

// settleAll ends the quiet time. Each step but a sending begins with it.
func (m *model) settleAll() *Facts {
	m.settle()
	f := m.facts()
	m.noteJobs(f)
	return f
}

func (m *model) work() error {
	f := m.settleAll()
	for _, job := range f.Jobs {
		if job.State == Queued {
			outcome := pick(m, Analysed, Analysed, Analysed, Analysed, Analysed, Analysed, Refused, Failed)
			m.tell("analyse", job.ID, outcome)
			others := othersOf(f, job)
			m.analyse(job.ID, outcome)
			m.expect(m.facts(), m.settings, job.ID, "")
			return others.unchangedIn(m.facts())
		}
	}
	return nil
}

func (m *model) decide() error {
	f := m.settleAll()
	if len(f.Jobs) == 0 {
		return nil
	}
	job := *pick(m, f.Jobs...)
	if !m.oneIn(5) { // Now and then somebody acts on a page that is out of date.
		job = *f.Last(job.ScanID)
	}
	action := pick(m, "sign", "sign", "sign", "sign", "correct", "correct", "confirm", "reanalyze", "resend", "retract",
		"delete")
	if job.State == Held && !m.oneIn(3) {
		action = "release"
	}
	right, code := pick(m, people...), pick(m, sr.RejectedForQuality, sr.RejectedForPatientSafety)
	others, count, misfiled := othersOf(f, &job), len(f.Jobs), m.misfiled[job.ScanID]
	err := m.act(action, &job, right, code)
	m.tell(action, job.ID, "of", job.ScanID, right, code, err)
	if f = m.facts(); errors.Is(err, ErrRefusal) {
		if len(f.Jobs) != count {
			return errors.New("a refused action changed the jobs")
		}
		return others.unchangedIn(f)
	} else if err != nil {
		return err
	}
	m.seen[action]++
	m.noteAction(f, action, &job, code, f.Jobs[min(count, len(f.Jobs)):])
	switch {
	case action == "retract" && m.misfiled[job.ScanID] && slices.ContainsFunc(f.Jobs, func(j *Job) bool {
		return j.State != Retracted && j.StudyUID == job.StudyUID && j.Identity().ID == job.Identity().ID
	}):
		return errors.New("a reconstruction of a scan that is not its patient's still stands")
	case action == "reanalyze" && misfiled:
		return errors.New("a scan that is not its patient's was analysed again")
	case action == "correct":
		maps.DeleteFunc(others, func(_ string, other view) bool { return other.patient == right.ID })
	}
	return others.unchangedIn(f)
}

func (m *model) changePeers() error {
	name := pick(m, destinations...)
	switch _, inForce := m.destination(name); m.random.IntN(8) {
	case 0, 1:
		m.tell("remove", name)
		m.setDestination(name, nil)
	case 2:
		if !inForce {
			m.tell("abandon", name)
			m.seen["abandon"]++
			m.abandon(name)
			m.giveUp(name)
			m.spoilChart()
		}
	case 3:
		next := *m.settings
		next.Modalities = []conf.Modality{{AETitle: "ROUTER"}}
		if !m.oneIn(4) {
			next.Modalities = append(next.Modalities, conf.Modality{AETitle: "CBCT", Shadow: m.oneIn(2)})
		}
		m.tell("modalities", next.Modalities)
		m.settings = &next
		m.configure(m.settings)
	default:
		m.saveDestination(name)
	}
	return nil
}

func (m *model) saveDestination(name string) {
	d := conf.Destination{
		Name: name, AETitle: conf.AETitle(strings.ToUpper(name)), Release: pick(m, "auto", conf.AfterReview),
		Send: pick(m, kinds, kinds, kinds[1:], []string{kinds[0], conf.Source}), RejectReplaced: m.oneIn(3),
	}
	m.tell("save", name, d.Release, d.Send, d.RejectReplaced)
	m.setDestination(name, &d)
}

func (m *model) setDestination(name string, d *conf.Destination) {
	next := *m.settings
	next.Destinations = slices.DeleteFunc(slices.Clone(next.Destinations), func(d conf.Destination) bool {
		return d.Name == name
	})
	if d != nil {
		m.lastSettings[name] = m.asKind(*d)
		next.Destinations = append(next.Destinations, m.lastSettings[name])
	}
	m.settings = &next
	m.configure(m.settings)
}

func (m *model) destination(name string) (conf.Destination, bool) {
	return m.lastSettings[name], slices.ContainsFunc(m.settings.Destinations, func(d conf.Destination) bool {
		return d.Name == name
	})
}

func (m *model) push() error { return m.pushTo(pick(m, destinations...), m.oneIn(4)) }

func (m *model) pushTo(name string, loseAnswers bool) (err error) {
	d, inForce := m.destination(name)
	if !inForce {
		return nil
	}
	m.tell("deliver to", name, loseAnswers)
	f := m.settleAll()
	take := func(o *Object) bool {
		if err = errors.Join(err, m.checkLeaving(f, d, o)); m.isRIS(name) {
			err = errors.Join(err, m.file(f, o))
		}
		m.has[held{name, o.UID}] = true
		return !loseAnswers
	}
	if m.isRIS(name) {
		m.deliverInOrder(take)
	} else {
		m.deliver(name, take)
	}
	return err
}

func (m *model) reboot() error {
	m.tell("restart")
	m.restart()
	return nil
}
