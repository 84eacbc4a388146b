// Package metrics serves the node's figures to Prometheus. Labels name only configured peers and fixed words.
package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"dentinel/conf"
)

const prefix = "dentinel_"

// Metrics counts events as they happen.
type Metrics struct {
	registry                                        *prometheus.Registry
	associations, instances, bytes, jobs, delivered *prometheus.CounterVec
	stages                                          *prometheus.HistogramVec
}

// New starts each counter at zero, so that an alert sees its first rise.
func New() *Metrics {
	m := &Metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(m.registry).NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	m.associations = counter("associations_total", "Associations that peers have asked for.", "result")
	m.instances = counter("instances_received_total", "Instances that were stored by C-STORE.", "modality")
	m.bytes = counter("received_bytes_total", "Size of the instances that were stored by C-STORE.", "modality")
	m.jobs = counter("jobs_total", "Jobs that have ended, or have been held.", "state")
	m.delivered = counter("deliveries_total", "Objects that a destination took, and tries that failed.",
		"destination", "result")
	m.stages = promauto.With(m.registry).NewHistogramVec(prometheus.HistogramOpts{
		Name: prefix + "stage_duration_seconds", Help: "Time that a job spent in a stage.",
		Buckets: []float64{0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 3600 * 6},
	}, []string{"stage"})
	for _, result := range []string{"accepted", "rejected"} {
		m.associations.WithLabelValues(result)
	}
	for _, state := range []string{"analysed", "refused", "failed", "skipped", "held"} {
		m.jobs.WithLabelValues(state)
	}
	return m
}

// AddPeers starts the counters of the peers in some settings.
func (m *Metrics) AddPeers(s *conf.Settings) {
	for _, modality := range s.Modalities {
		m.instances.WithLabelValues(string(modality.AETitle))
		m.bytes.WithLabelValues(string(modality.AETitle))
	}
	for _, d := range s.Destinations {
		m.delivered.WithLabelValues(d.Name, "delivered")
		m.delivered.WithLabelValues(d.Name, "failed")
	}
}

// Accepted counts an association.
func (m *Metrics) Accepted() { m.associations.WithLabelValues("accepted").Inc() }

// Rejected counts an association.
func (m *Metrics) Rejected() { m.associations.WithLabelValues("rejected").Inc() }

// Received counts a stored instance.
func (m *Metrics) Received(modality string, size int64) {
	m.instances.WithLabelValues(modality).Inc()
	m.bytes.WithLabelValues(modality).Add(float64(size))
}

// Job counts a job that has come into a state.
func (m *Metrics) Job(state string) { m.jobs.WithLabelValues(state).Inc() }

// Delivery counts a try to deliver.
func (m *Metrics) Delivery(destination string, taken bool) {
	result := "failed"
	if taken {
		result = "delivered"
	}
	m.delivered.WithLabelValues(destination, result).Inc()
}

// Stage records how long a stage of a job took.
func (m *Metrics) Stage(name string, took time.Duration) {
	m.stages.WithLabelValues(name).Observe(max(took, 0).Seconds())
}

// Handler serves the counters, and the gauges that look reads at each scrape.
func (m *Metrics) Handler(look func(context.Context) (Gauges, error)) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		gauges, err := look(r.Context())
		if err != nil {
			http.Error(w, "the data folder does not answer", http.StatusServiceUnavailable)
			return
		}
		promhttp.HandlerFor(prometheus.Gatherers{m.registry, gauges.registry()}, promhttp.HandlerOpts{}).ServeHTTP(w, r)
	})
}
