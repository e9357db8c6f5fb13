package zfs

import (
	"context"
	"os"
	"strings"

	"github.com/synvault/synvault/pkg/events"
)

// FeatureState is how far a pool has taken up a feature. That of a feature
// which this ZFS does not know is "".
type FeatureState string

// The states in which a pool can use a feature.
const (
	Enabled FeatureState = "enabled"
	Active  FeatureState = "active"
)

// Features are a pool's features by name, such as "zstd_compress".
type Features map[string]FeatureState

// Usable reports whether the pool can store data that needs the feature.
func (f Features) Usable(name string) bool { return f[name] == Enabled || f[name] == Active }

// Features returns the features of a pool.
func (c *Client) Features(ctx context.Context, pool string) (Features, error) {
	if err := checkPool(pool); err != nil {
		return nil, err
	}
	text, err := c.query(ctx, "zpool", "get", "-Hp", "-o", "property,value", "all", pool)
	if err != nil {
		return nil, err
	}
	features := make(Features)
	for line := range strings.Lines(text) {
		if row, ok := strings.CutPrefix(strings.TrimSpace(line), "feature@"); ok {
			name, state, _ := strings.Cut(row, "\t")
			features[name] = FeatureState(state)
		}
	}
	return features, nil
}

// Version returns the version of the loaded ZFS module, which makes the streams.
func Version() (string, error) {
	text, err := os.ReadFile("/sys/module/zfs/version")
	return strings.TrimSpace(string(text)), err
}

func checkPool(pool string) error {
	if !isDataset(pool) || pool != Pool(pool) {
		return events.Errorf(events.CodeInvalid, "%q is not the name of a pool", pool)
	}
	return nil
}
