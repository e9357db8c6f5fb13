// Package config reads a host's configuration file.
package config

import (
	"errors"
	"fmt"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/synvault/synvault/pkg/events"
)

// Config is everything that a host's file can say. The zero file is valid.
type Config struct {
	// Host is this machine's name. It defaults to the host name that the
	// machine had when its state directory was made.
	Host events.Host `toml:"host"`
	// Services are those that `serve` runs. It defaults to all of them.
	Services []events.Service `toml:"services"`

	API       API                `toml:"api"`
	Bus       Bus                `toml:"bus"`
	Staging   Staging            `toml:"staging"`
	Limits    Limits             `toml:"limits"`
	Scheduler Scheduler          `toml:"scheduler"`
	Alerts    Alerts             `toml:"alerts"`
	Libvirt   Libvirt            `toml:"libvirt"`
	Hooks     map[string]Hooks   `toml:"hooks"`
	Commands  map[string]Command `toml:"commands"`
	Clusters  map[string]Cluster `toml:"clusters"`
}

// API is the [api] section.
type API struct {
	Listen  string `toml:"listen"`
	TLSCert string `toml:"tls_cert"`
	TLSKey  string `toml:"tls_key"`
}

// Staging is the [staging] section.
type Staging struct {
	// Location is a directory or an s3:// URL. It defaults to <state>/staging.
	Location string `toml:"location"`
	// AccessKeyID and SecretAccessKey open a bucket, in place of the AWS variables.
	AccessKeyID     string `toml:"access_key_id"`
	SecretAccessKey string `toml:"secret_access_key"`
	SegmentSize     Size   `toml:"segment_size"`
	// Window is how many segments of one transfer may be staged at once.
	Window    int  `toml:"window"`
	FreeFloor Size `toml:"free_floor"`
	// SegmentsPerObject is where a stream rolls over to its next object.
	SegmentsPerObject int `toml:"segments_per_object"`
}

// Limits is the [limits] section.
type Limits struct {
	// Runs and Restores are how many of each this host does at once.
	Runs     int `toml:"runs"`
	Restores int `toml:"restores"`
	// Stall is how long a task may go without progress.
	Stall Duration `toml:"stall"`
	// Silence is how long a process may go unheard before it counts as dead.
	Silence Duration `toml:"silence"`
	// History is how long finished tasks and their events stay in the log.
	History Duration `toml:"history"`
}

// Command is a [commands.NAME] section.
type Command struct {
	Backup []string `toml:"backup"`
}

// The bounds of a segment, and of an object's parts, are those of S3.
const (
	minSegment = 5 * humanize.MiByte
	maxSegment = 5 * humanize.GiByte
	maxParts   = 10_000
)

// Default returns the configuration of a host that has no file.
func Default() Config {
	return Config{
		Services: events.Services(),
		API:      API{Listen: "127.0.0.1:8420"},
		Bus:      defaultBus(),
		Staging: Staging{
			SegmentSize:       64 * humanize.MiByte,
			Window:            4,
			FreeFloor:         256 * humanize.MiByte,
			SegmentsPerObject: 8192,
		},
		Limits: Limits{
			Runs: 1, Restores: 2,
			Stall: Duration{15 * time.Minute}, Silence: Duration{time.Minute}, History: Duration{90 * 24 * time.Hour},
		},
		Scheduler: defaultScheduler(),
		Libvirt:   defaultLibvirt(),
	}
}

func (c Config) validate() error {
	problems := []error{
		must(c.Host == "" || c.Host.Valid(),
			`host must be letters, digits, "-" and "_", and not "any"`),
		events.CheckServices(c.Services),
		must((c.API.TLSCert == "") == (c.API.TLSKey == ""), "api.tls_cert and api.tls_key go together"),
		must(c.Staging.SegmentSize >= minSegment && c.Staging.SegmentSize <= maxSegment,
			"staging.segment_size must be from 5 MiB to 5 GiB"),
		must(c.Staging.Window >= 1, "staging.window must be at least 1"),
		must(c.Staging.SegmentsPerObject >= 1 && c.Staging.SegmentsPerObject <= maxParts,
			"staging.segments_per_object must be from 1 to 10000"),
		must(c.Limits.Runs >= 1 && c.Limits.Restores >= 1, "limits.runs and limits.restores must be at least 1"),
		must(min(c.Limits.Stall.Duration, c.Limits.Silence.Duration, c.Limits.History.Duration) >= time.Second,
			"limits.stall, limits.silence and limits.history must be at least 1s"),
		within("bus", c.Bus.validate()),
		within("scheduler", c.Scheduler.validate()),
		within("alerts", c.Alerts.validate()),
		within("libvirt", c.Libvirt.validate()),
	}
	for name, command := range c.Commands {
		problems = append(problems, within("commands."+name, must(len(command.Backup) > 0 && command.Backup[0] != "",
			`backup must list a program and its arguments, such as ["pg_dump", "app"]`)))
	}
	for name, hooks := range c.Hooks {
		problems = append(problems, within("hooks."+name, hooks.validate()))
	}
	for name, cluster := range c.Clusters {
		problems = append(problems, within("clusters."+name, cluster.validate()))
	}
	return errors.Join(problems...)
}

func must(holds bool, rule string) error {
	if holds {
		return nil
	}
	return errors.New(rule)
}

func within(section string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("[%s]: %w", section, err)
}
