package bus

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/synvault/synvault/internal/human"
)

const (
	safeReplicas = 3
	// oldestMinor is that of the first NATS 2 that can wind a consumer back.
	oldestMinor = 14
)

// Unsafe lists the settings of outside servers that could lose events or refuse them.
func (b *Bus) Unsafe(ctx context.Context) (warnings []string) {
	if b.server != nil {
		return nil
	}
	if b.conn.ConnectedClusterName() != "" && b.settings.Replicas < safeReplicas {
		warnings = append(warnings, "the log has fewer than three replicas on a NATS cluster; set bus.replicas = 3")
	}
	var major, minor int
	version := b.conn.ConnectedServerVersion()
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err == nil && major == 2 && minor < oldestMinor {
		warnings = append(warnings, fmt.Sprintf("NATS is version %s, and synvault needs 2.%d or later", version, oldestMinor))
	}
	if limit := b.conn.MaxPayload(); limit < maxPayload {
		warnings = append(warnings, fmt.Sprintf(
			"NATS has a max_payload of %s, too little for jobs with many datasets; set max_payload: 8MB", human.Size(limit)))
	}
	switch always, err := b.syncsAlways(ctx); {
	case err != nil:
		warnings = append(warnings, fmt.Sprintf("cannot confirm that NATS has sync_interval: always: %v", err))
	case !always:
		warnings = append(warnings, "NATS does not sync each write, so a power cut can lose events; set sync_interval: always")
	}
	return warnings
}

// syncsAlways asks the monitoring port, since a client's connection is not told.
func (b *Bus) syncsAlways(ctx context.Context) (bool, error) {
	if b.settings.MonitorURL == "" {
		return false, errors.New("bus.monitor_url is not set")
	}
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSuffix(b.settings.MonitorURL, "/")+"/varz", nil)
	if err != nil {
		return false, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return false, err
	}
	defer response.Body.Close()
	var status struct {
		JetStream struct {
			Config struct {
				SyncAlways bool `json:"sync_always"`
			}
		}
	}
	err = json.NewDecoder(response.Body).Decode(&status)
	return status.JetStream.Config.SyncAlways, err
}
