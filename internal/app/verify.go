package app

import (
	"context"
	"time"

	"github.com/synvault/synvault/internal/state"
	"github.com/synvault/synvault/pkg/events"
)

// Verification says which points to read back.
type Verification struct {
	Point string `json:"restore_point_id,omitempty" doc:"A point, with its chain; every point if left out"`
}

// VerifyInput is the input of [App.Verify].
type VerifyInput struct{ Body Verification }

// Verify requests a verification for each job and repository concerned.
func (a *App) Verify(ctx context.Context, input VerifyInput) (Page[Task], error) {
	requests, err := a.Log.Query(func(s state.State) (requests []state.RequestVerify, err error) {
		if input.Body.Point != "" {
			point, err := s.FindPoint(input.Body.Point, time.Time{})
			for _, replica := range point.Replicas {
				requests = append(requests, state.RequestVerify{Request: request(point.JobID, replica.RepositoryID), Points: []events.TaskID{point.ID}})
			}
			return requests, err
		}
		for _, job := range s.Jobs() {
			for _, id := range s.RepositoriesOf(job.ID) {
				requests = append(requests, state.RequestVerify{Request: request(job.ID, id)})
			}
		}
		return requests, nil
	})
	tasks := Page[Task]{Items: make([]Task, len(requests))}
	for i := 0; i < len(requests) && err == nil; i++ {
		tasks.Items[i], err = a.start(ctx, requests[i].ID, requests[i])
	}
	return tasks, err
}
