package config

// Cluster is a [clusters.NAME] section.
type Cluster struct {
	Partitions [][]string `toml:"partitions"`
}

func (c Cluster) validate() error { return nil }
