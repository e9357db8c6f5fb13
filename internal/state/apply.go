package state

import "github.com/synvault/synvault/pkg/events"

// Apply folds events into the state. It takes the log's word for everything,
// and copes with the part of the log that a host is shown.
func Apply(s State, batch ...events.Event) {
	s.draft, s.open = draft{}, nil
	for _, e := range batch {
		s.apply(e)
	}
	s.draft.save(s.rows)
}

func (s State) apply(e events.Event) {
	switch p := e.Payload.(type) {
	case events.RequestPayload:
		s.applyRequest(e, p)
	case events.TaskPayload:
		s.applyToTask(e, p)

	case events.InstallationCreated:
		installations.put(s, "", Installation{ID: p.ID, Recipient: p.Recipient})
	case events.PruningSwitched:
		installations.update(s, "", func(i *Installation) { i.PruningPaused = p.Paused })

	case events.HistoryFolded:
		s.forgetTasks(p.Before)

	case events.LoginIssued:
		logins.put(s, string(e.Owner), Login{Login: p.Login, IssuedAt: e.Time})
	case events.LoginRevoked:
		logins.update(s, string(e.Owner), func(login *Login) { login.Revoked = true })
	case events.HostDrained:
		s.drain(p)

	case events.RepositorySaved:
		s.saveRepository(p.Repository, e.Time)
	case events.RepositoryObserved:
		repositories.update(s, string(p.RepositoryID), func(r *Repository) { r.Problem = p.Problem })
	case events.RepositoryRemoved:
		s.removeRepository(p.RepositoryID)

	case events.JobCreated:
		s.saveJob(p.Job, p.Installation, e.Time)
	case events.JobUpdated:
		s.saveJob(p.Job, p.Installation, e.Time)
	case events.JobAdopted:
		s.saveJob(p.Job, p.Installation, e.Time)
		s.switchJob(p.Job.ID, true, e.Time)
	case events.JobSwitched:
		s.switchJob(p.JobID, p.Paused, e.Time)
	case events.JobDeleted:
		s.deleteJob(e, p)

	case events.PointStored:
		s.storePoint(p, e.Time)
	case events.PointChecked:
		s.checkPoint(p.Finding, e.Time)
	case events.ChainLocked:
		s.lockChain(p)
	case events.PointPinned:
		points.update(s, string(p.PointID), func(point *Point) { point.Pinned = p.Pinned })
	case events.FoldersSwept:
		for _, run := range p.Runs {
			leftovers.delete(s, leftoverKey(p.RepositoryID, p.JobID, run))
		}

	default:
		s.applyCluster(e)
		s.applyAlert(e)
	}
}
