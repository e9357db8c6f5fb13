package config

import "errors"

// Bus is the [bus] section. With no URL, the process embeds a NATS server.
type Bus struct {
	// Listen lets other processes join the embedded server.
	Listen string `toml:"listen"`
	// URL lists the servers to join, separated by commas.
	URL      string `toml:"url"`
	User     string `toml:"user"`
	Password string `toml:"password"`
	Replicas int    `toml:"replicas"`
}

func defaultBus() Bus { return Bus{Replicas: 1} }

func (b Bus) validate() error {
	return errors.Join(
		must(b.Listen == "" || b.URL == "", "listen is for the embedded server and url for another; set one"),
		must(b.Listen == "" || b.User != "" && b.Password != "", "listen needs a user and a password"),
		must(b.Replicas == 1 || b.URL != "" && b.Replicas > 1, "replicas must be 1, or more with a url"),
	)
}
