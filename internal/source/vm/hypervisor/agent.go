package hypervisor

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/digitalocean/go-libvirt"
	"github.com/google/uuid"
)

// Agent is the QEMU guest agent of one VM.
//
// It sends the agent's own commands, because libvirt's freeze and thaw calls
// take no timeout, and one that hangs keeps every later call from the agent.
type Agent struct {
	Client  Client
	Domain  uuid.UUID
	Timeout time.Duration
}

// Ping fails unless the agent answers.
func (a Agent) Ping(ctx context.Context) error {
	_, err := a.ask[struct{}](ctx, "guest-ping")
	return err
}

// Frozen reports whether the guest's filesystems are frozen.
func (a Agent) Frozen(ctx context.Context) (bool, error) {
	status, err := a.ask[string](ctx, "guest-fsfreeze-status")
	return status != "thawed", err
}

// Freeze flushes and freezes the guest's filesystems, and counts them. After
// an error the guest may still freeze.
func (a Agent) Freeze(ctx context.Context) (int, error) {
	return a.ask[int](ctx, "guest-fsfreeze-freeze")
}

// Thaw thaws the guest's filesystems, and counts those that were frozen.
func (a Agent) Thaw(ctx context.Context) (int, error) {
	return a.ask[int](ctx, "guest-fsfreeze-thaw")
}

func (a Agent) ask[T any](ctx context.Context, command string) (T, error) {
	var reply struct {
		Return T `json:"return"`
	}
	err := a.Client.call(ctx, a.Timeout+callLimit, func(l *libvirt.Libvirt) error {
		seconds := int32(min(math.Ceil(a.Timeout.Seconds()), math.MaxInt32))
		answer, err := l.QEMUDomainAgentCommand(byID(a.Domain), fmt.Sprintf(`{"execute":%q}`, command), seconds, 0)
		if err != nil {
			return err
		}
		if len(answer) == 0 {
			return errors.New("the guest agent gave no answer")
		}
		return json.Unmarshal([]byte(answer[0]), &reply)
	})
	return reply.Return, err
}
