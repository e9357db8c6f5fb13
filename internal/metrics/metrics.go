// Package metrics shows a health report to Prometheus. Every figure comes from
// the log, so all servers agree and a restart resets nothing.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/synvault/synvault/internal/health"
	"github.com/synvault/synvault/pkg/events"
)

// Handler serves a report, and the figures of the process.
func Handler(report health.Report) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}), collector(report))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
}

type collector health.Report

// Describe is silent: which metrics there are depends on the report.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc("synvault_"+name, help, nil, labels), prometheus.GaugeValue, value)
	}
	gauge("healthy", "1 if `synvault status` finds no problem.", flag(c.Healthy), nil)
	for _, problem := range c.Problems {
		gauge("problem", "1 for each problem, while it lasts.", 1, concernLabels(problem))
	}
	for _, warning := range c.Warnings {
		gauge("warning", "1 for each warning, while it lasts.", 1, concernLabels(warning))
	}
	for _, job := range c.Jobs {
		// Prometheus keeps the label "job" for itself.
		of := prometheus.Labels{"backup_job": job.Name}
		gauge("job_last_success_timestamp_seconds", "When the last good run ended, or 0.", timestamp(job.LastSuccess.At), of)
		gauge("job_last_success_bytes", "What the last good run stored.", float64(job.LastSuccess.Bytes), of)
		gauge("job_last_success_duration_seconds", "How long the last good run took.", float64(job.LastSuccess.Millis)/1000, of)
		gauge("job_next_run_timestamp_seconds", "The next slot, or 0.", timestamp(job.NextRunAt), of)
		gauge("job_last_verify_timestamp_seconds", "When the last verification passed, or 0.", timestamp(job.VerifiedAt), of)
		gauge("job_last_drill_timestamp_seconds", "When the last drill passed, or 0.", timestamp(job.DrilledAt), of)
		gauge("job_last_drill_duration_seconds", "How long the last drill took.", float64(job.DrillMillis)/1000, of)
		gauge("job_points", "Restore points.", float64(job.Points), of)
		gauge("job_unusable_points", "Stored copies of points that would not restore.", float64(job.Unusable), of)
		gauge("job_stored_bytes", "The size of the job's points in all repositories.", float64(job.StoredBytes), of)
	}
	for _, repository := range c.Repositories {
		of := prometheus.Labels{"repository": repository.Name}
		gauge("repository_available", "1 if the repository opened when last tried.", flag(repository.Available), of)
		gauge("repository_used_bytes", "The size of the repository's points.", float64(repository.UsedBytes), of)
		gauge("repository_capacity_limit_bytes", "The size at which the repository warns, or 0.", float64(repository.CapacityLimit), of)
	}
	for _, backlog := range c.Queue {
		of := prometheus.Labels{"kind": string(backlog.Kind)}
		gauge("tasks_queued", "Tasks that no service has started.", float64(backlog.Queued), of)
		gauge("tasks_running", "Tasks under way.", float64(backlog.Running), of)
	}
}

// concernLabels has the id because a deleted job and its successor share a name.
func concernLabels(c events.Concern) prometheus.Labels {
	return prometheus.Labels{
		"topic": string(c.Topic), "backup_job": c.Job, "backup_job_id": string(c.JobID), "repository": c.Repository, "database_cluster": c.Cluster,
	}
}

func flag(set bool) float64 {
	if set {
		return 1
	}
	return 0
}

func timestamp(t time.Time) float64 { return float64(max(0, t.Unix())) }
