package config

import (
	"errors"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strings"
)

// Cluster is a [clusters.NAME] section.
type Cluster struct {
	// Partitions are partitions 1..N in order, each a list of its nodes.
	Partitions [][]Node `toml:"partitions"`
	// Profile names the emptiness check and reconciliation that apply.
	Profile string `toml:"profile"`
	// Migrations is a folder of *.up.sql files.
	Migrations string   `toml:"migrations"`
	Stop       []string `toml:"stop"`
	Start      []string `toml:"start"`
	// CAFile holds the certificates that HTTPS nodes are checked against, in
	// place of the system's.
	CAFile string `toml:"ca_file"`
	// MaxImageSize is the most that one image may inflate to in a restore.
	MaxImageSize Size   `toml:"max_image_size"`
	Gates        []Gate `toml:"gates"`
}

// Gate is a [[clusters.NAME.gates]] section.
type Gate struct {
	Partition int    `toml:"partition"`
	Listen    string `toml:"listen"`
	// Logins are the "user:password" pairs that may pass.
	Logins []string `toml:"logins"`
}

// ProfileZenBPM is the profile of the ZenBPM workflow engine.
const ProfileZenBPM = "zenbpm"

// maxZenBPMPartitions is as many as its one routing byte can tell apart.
const maxZenBPMPartitions = 122

func (c Cluster) validate() error {
	switch {
	case len(c.Partitions) == 0:
		return errors.New(`partitions is empty: list each partition's nodes, as in [["http://db1:4001"]]`)
	case c.Profile != "" && c.Profile != ProfileZenBPM:
		return fmt.Errorf("profile %q is unknown: write %q or leave it out", c.Profile, ProfileZenBPM)
	case c.Migrations != "" && !filepath.IsAbs(c.Migrations):
		return errors.New("migrations must be an absolute path")
	case slices.Index(c.Stop, "") == 0 || slices.Index(c.Start, "") == 0:
		return errors.New("stop and start must each begin with a program's name")
	}
	owners := map[string]int{}
	for i, nodes := range c.Partitions {
		if err := validateNodes(i+1, nodes, owners); err != nil {
			return fmt.Errorf("partition %d: %w", i+1, err)
		}
	}
	for i, gate := range c.Gates {
		if err := gate.validate(c.Partitions); err != nil {
			return fmt.Errorf("gate %d: %w", i+1, err)
		}
	}
	return nil
}

// validateNodes checks one partition, and records its databases in owners: two
// partitions in one database would overwrite each other in a restore.
func validateNodes(id int, nodes []Node, owners map[string]int) error {
	if len(nodes) == 0 {
		return errors.New("it lists no nodes")
	}
	var protocol Protocol
	for i, node := range nodes {
		address, err := node.URL()
		if err != nil {
			return fmt.Errorf("node %d: %w", i+1, err)
		}
		if i == 0 {
			protocol = ProtocolOf(address)
		}
		database := address.Host + filepath.Clean("/"+address.Path)
		switch owner, taken := owners[database]; {
		case ProtocolOf(address) != protocol:
			return fmt.Errorf("it mixes %s with %s", protocol, ProtocolOf(address))
		case protocol == ProtocolFile && i > 0:
			return errors.New("it lists more than one file")
		case address.Scheme == SchemeZenBPM && id > maxZenBPMPartitions:
			return fmt.Errorf("ZenBPM has at most %d partitions", maxZenBPMPartitions)
		case taken && owner != id && address.Scheme != SchemeZenBPM:
			return fmt.Errorf("%s is already partition %d", address.Redacted(), owner)
		}
		owners[database] = id
	}
	return nil
}

func (g Gate) validate(partitions [][]Node) error {
	if g.Partition < 1 || g.Partition > len(partitions) {
		return fmt.Errorf("partition must be between 1 and %d", len(partitions))
	}
	if address, _ := partitions[g.Partition-1][0].URL(); ProtocolOf(address) != ProtocolHTTP {
		return fmt.Errorf("a gate stands before %s, and partition %d is %s", ProtocolHTTP, g.Partition, ProtocolOf(address))
	}
	if _, _, err := net.SplitHostPort(g.Listen); err != nil {
		return fmt.Errorf(`listen must be an address such as "127.0.0.1:5001": %w`, err)
	}
	if len(g.Logins) == 0 || slices.ContainsFunc(g.Logins, func(login string) bool {
		user, password, _ := strings.Cut(login, ":")
		return user == "" || password == ""
	}) {
		return errors.New(`logins must list who may pass, each as "user:password"`)
	}
	return nil
}
