package metrics

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Gauges is the state of the node at one moment. A zero time stands for none.
type Gauges struct {
	Ready, Paused, Reloaded bool
	Associations            int
	DiskFree, DiskReserve   int64
	Queued, AuditOwed       int
	OldestQueued            time.Time
	Scans                   map[string]int       // by state
	Contacts                map[string]time.Time // by modality
	Owed                    map[string]Owed      // by destination
}

// Owed is what a destination is owed.
type Owed struct {
	Objects int
	Oldest  time.Time
}

func (g Gauges) registry() *prometheus.Registry {
	registry := prometheus.NewRegistry()
	gauge := func(name, help string, labels ...string) func(value float64, labels ...string) {
		vector := promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
		return func(value float64, labels ...string) { vector.WithLabelValues(labels...).Set(value) }
	}
	gauge("ready", "1 if /readyz says so.")(boolValue(g.Ready))
	gauge("delivery_paused", "1 while all delivery is paused.")(boolValue(g.Paused))
	gauge("settings_reload_ok", "0 if the last SIGHUP found a fault in the settings.")(boolValue(g.Reloaded))
	gauge("associations_open", "Associations that are open.")(float64(g.Associations))
	gauge("disk_free_bytes", "Free space on the data folder's disk.")(float64(g.DiskFree))
	gauge("disk_reserve_bytes", "Free space below which C-STORE is refused.")(float64(g.DiskReserve))
	gauge("queue_depth", "Jobs that are queued or being analysed.")(float64(g.Queued))
	gauge("queue_oldest_age_seconds", "Age of the oldest such job.")(age(g.OldestQueued))
	gauge("audit_owed_events", "Events that the audit repository is owed.")(float64(g.AuditOwed))

	scans := gauge("scans", "Scans in each state.", "state")
	for state, count := range g.Scans {
		scans(float64(count), state)
	}
	contact := gauge("modality_last_contact_timestamp_seconds",
		"When a modality last stored, to within five minutes; 0 if it never has.", "modality")
	for modality, at := range g.Contacts {
		contact(float64(max(at.Unix(), 0)), modality)
	}
	objects := gauge("owed_objects", "Objects that a destination is owed.", "destination")
	oldest := gauge("oldest_owed_age_seconds", "How long a destination has been owed its oldest object.", "destination")
	for destination, owed := range g.Owed {
		objects(float64(owed.Objects), destination)
		oldest(age(owed.Oldest), destination)
	}
	return registry
}

func boolValue(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

func age(since time.Time) float64 {
	if since.IsZero() {
		return 0
	}
	return max(time.Since(since), 0).Seconds()
}
